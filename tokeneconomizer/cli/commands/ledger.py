import os

import click

from tokeneconomizer.base import paths
from tokeneconomizer.base.text import plural, printable
from tokeneconomizer.cli.options import json_option
from tokeneconomizer.cli.output import echo_json, progress, styled
from tokeneconomizer.ledger import lines
from tokeneconomizer.ledger import merge as merging
from tokeneconomizer.ledger import verify as verifying
from tokeneconomizer.report.table import DataTable, paragraph

DAMAGE_SHOWN = 20


@click.group("ledger")
def ledger_command() -> None:
    """Find, check and join ledgers."""


@ledger_command.command()
def path() -> None:
    """Print the ledger's folder."""
    click.echo(paths.ledger_dir())


@ledger_command.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@json_option
def merge(sources: tuple[str, ...], as_json: bool) -> None:
    """Add another machine's records to this ledger.

    SOURCE is a copy of its ledger folder, or one file of it, and is only read. Records that are
    here already are not added again, so it is safe to merge the same ledger every day.
    """
    files = [file for source in sources for file in merging.source_files(source)]
    with progress("Merging", sum(map(os.path.getsize, files))) as advance:
        merged = merging.merge(files, advance)
    if as_json:
        echo_json({"version": 1, **vars(merged)})
        return
    click.echo(f"Read {plural(merged.records, 'record')}, and added {merged.added:,}.")
    if merged.damaged:
        click.echo(f"Left out {plural(merged.damaged, 'damaged line')}.")
    if merged.newer:
        click.echo(
            f"Left out {plural(merged.newer, 'record')} of a newer version. "
            "Update the plugin, and merge again."
        )


@ledger_command.command()
@json_option
def verify(as_json: bool) -> None:
    """Check every line of the ledger, and exit with 1 if one is damaged.

    The ledger is not changed. An index that disagrees with it is rebuilt.
    """
    with progress("Checking", sum(map(os.path.getsize, lines.files()))) as advance:
        verdict = verifying.verify(advance)
    if as_json:
        damaged = [{"file": d.path, "line": d.number, "cause": d.cause} for d in verdict.damaged]
        echo_json({"version": 1, "sound": verdict.sound, **vars(verdict), "damaged": damaged})
        raise click.exceptions.Exit(not verdict.sound)

    click.echo(f"{printable(paths.ledger_dir())}: {plural(len(verdict.files), 'file')}\n")
    if verdict.kinds:
        total = ["All", verdict.kinds.total()]
        click.echo(
            DataTable(["Kind", "Records"], [*verdict.kinds.most_common()], total).text() + "\n"
        )
    for line in verdict.damaged[:DAMAGE_SHOWN]:
        click.echo(printable(f"{os.path.basename(line.path)}, line {line.number}: {line.cause}"))
    notes = {
        "More damaged lines, which --json lists: {:,}.": len(verdict.damaged[DAMAGE_SHOWN:]),
        "Records that stand again, and are counted once: {:,}.": verdict.repeats,
        "Records of a newer version, not checked: {:,}. Update the plugin.": verdict.newer,
        "Files open to other users: {:,}. Close them with chmod 600.": len(verdict.exposed),
        "The index disagreed with the ledger, and was rebuilt.": verdict.index_rebuilt,
    }
    for note, count in notes.items():
        if count:
            click.echo(note.format(count))
    if verdict.sound:
        click.echo(styled("No damage found.", "green"))
        return
    advice = (
        f"Found {plural(len(verdict.damaged), 'damaged line')}. Reports leave them out, and count "
        "all other records. To be rid of the notice, delete those lines with Claude Code closed."
    )
    click.echo(styled(paragraph(advice), "red"))
    raise click.exceptions.Exit(1)
