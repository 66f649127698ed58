from pathlib import Path

import click

from tokeneconomizer.base import files
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural, printable
from tokeneconomizer.claude.transcript import find
from tokeneconomizer.cli.output import json_option, show
from tokeneconomizer.cli.reading import progress_bar, top_option
from tokeneconomizer.lab import fingerprints
from tokeneconomizer.lab.history import SEED, ByteCounts, FilteredHistory
from tokeneconomizer.output import options
from tokeneconomizer.report.document import Listing, ReportDocument
from tokeneconomizer.report.table import DataTable, Rate

SAMPLE_SIZE = 100


@click.command("history")
@click.option(
    "--sample",
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"Write {SAMPLE_SIZE} of the changed results, before and after, to this new file.",
)
@click.option("--seed", default=SEED, show_default=True, help="Decides which are in the sample.")
@top_option
@json_option
def command(sample: Path | None, seed: int, top: int, as_json: bool) -> None:
    """Run your own sessions' Bash output through the filters.

    It shows the share of bytes that they would avoid, and the commands that they leave untouched.
    No API is called and nothing is recorded. Your own filters apply too, a project's do not.
    """
    if sample and sample.exists():
        raise UserError(f"{sample} exists already; name a new file for the sample")
    transcripts, history = find.everywhere(), FilteredHistory(options.in_force(""))
    with progress_bar(sum(length for _, length, _ in transcripts)) as advance:
        history.read(transcripts, advance)
    if not history.results:
        raise UserError("no session with a Bash result was found; is CLAUDE_CONFIG_DIR right?")
    for fault in sorted(history.faults):
        click.echo(printable("Warning ({}): {}".format(*fault), lines=True), err=True)
    show(_document(history, top), as_json)
    if sample:
        files.write_atomic(sample.absolute(), history.sample(SAMPLE_SIZE, seed).encode())


def _document(history: FilteredHistory, top: int) -> ReportDocument:
    results, avoided = history.results, history.avoided.bytes.total()
    shown = ReportDocument(
        {
            "build": fingerprints.build(),
            "results": results,
            "eligible": history.eligible,
            "intercepted": len(history.changed),
            "cut_by_host": history.cut,
            "files_left_out": history.other_files,
            "share_avoided": history.share_avoided.to_json(),
            "avoided": _rows(history.avoided, "filter"),
            "untouched": _rows(history.untouched, "family"),
        }
    )
    summary = [
        f"Eligible       {history.eligible:,} of {results:,} (a filter was tried)",
        f"Intercepted    {len(history.changed):,} of {results:,} (the output would be replaced)",
        f"Bytes avoided  {avoided:,} of {history.host_bytes:,}: {history.share_avoided}",
    ]
    shown.add(Listing(summary))
    for heading, tally in (("Avoided by", history.avoided), ("Untouched", history.untouched)):
        table = DataTable([heading, "Results", "Bytes", "Of all Bash bytes"])
        for name, count, amount in tally.largest()[:top]:
            share = Rate(amount, history.host_bytes, results).value
            table.add(name, count, amount, "-" if share is None else f"{share:.1%}")
        if table.rows:
            shown.add(table)
    shown.say(
        "This is an estimate of bytes, not of tokens saved on a task. It counts against what "
        "Claude Code sent, with each note and its path, and assumes that no original is read "
        "back. Output that the plugin had already shortened gains nothing again. Counted as "
        f"untouched: {plural(history.cut, 'result')} that Claude Code had cut. Left out: "
        f"{plural(history.other_files, 'file')} with no session's name."
    )
    return shown


def _rows(tally: ByteCounts, key: str) -> list[dict[str, object]]:
    return [{key: name, "results": n, "bytes": amount} for name, n, amount in tally.largest()]
