import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import printable
from tokeneconomizer.claude import folders
from tokeneconomizer.claude.install import registration, user_settings
from tokeneconomizer.claude.trim import changes
from tokeneconomizer.cli import reading
from tokeneconomizer.cli.options import count_option, json_option
from tokeneconomizer.cli.output import echo_json, show
from tokeneconomizer.cost.unused import ToolHistory
from tokeneconomizer.report import trim_text
from tokeneconomizer.report.table import paragraph


@click.command("trim")
@count_option(
    "--min-sessions",
    20,
    "Propose only what went unused in at least this many sessions. "
    "Below the default, one-off runs and new additions count too.",
)
@click.option(
    "--keep",
    multiple=True,
    metavar="NAME",
    help="Do not propose this tool, skill or MCP server. May be repeated.",
)
@click.option("--apply", is_flag=True, help="Write the change to Claude Code's user settings.")
@click.option("--undo", is_flag=True, help="Remove the entries that --apply wrote.")
@json_option
def trim_command(
    min_sessions: int, keep: tuple[str, ...], apply: bool, undo: bool, as_json: bool
) -> None:
    """Find the tools, skills and MCP servers that you never use.

    Each is described to the model in every request. Without --apply, this only shows what they
    add and the change to the settings that would take them out. Core tools are never proposed,
    nor is what the plugin has already made too small to matter.

    \b
    Examples:
      te trim
      te trim --keep Workflow --apply
      te trim --undo
    """
    if apply and undo:
        raise UserError("--apply and --undo exclude each other: choose one")
    if undo:
        _undo(as_json)
        return
    settings, earlier = user_settings.read(), changes.in_force()
    history = ToolHistory(reading.deadline())
    with reading.progress_bar(history.size) as advance:
        history.read(advance, min_sessions)
    found = history.findings(settings, min_sessions, keep)
    entries = [entry for unused in found.proposed for entry in unused.entries]
    change = trim_text.diff(*changes.preview(entries))
    enough = history.sessions >= min_sessions
    if apply:
        history.host.require_support()
        if history.unopened:
            raise UserError(trim_text.unopened(history))
        if not history.complete:
            raise UserError("not all history could be read; run te trim --apply in a terminal")
        if not enough:
            raise UserError(trim_text.too_little_history(history, min_sessions))
        if unknown := [name for name in keep if not history.knows(name)]:
            raise UserError(
                f"--keep {printable(unknown[0])} names no tool, skill or MCP server in your "
                "history, so nothing was changed; te trim lists the names"
            )
        changes.apply(entries)
    if as_json:
        echo_json(trim_text.to_json(history, found, min_sessions, changes.in_force()))
        return
    if not enough and history.complete:
        click.echo(paragraph(trim_text.too_little_history(history, min_sessions)))
        return
    show(trim_text.document(history, found, earlier, change, changes.in_force() if apply else None))


def _undo(as_json: bool) -> None:
    removed = {f: changes.undo(f) for f in (folders.config_dir(), *registration.misplaced())}
    if as_json:
        entries = [entry._asdict() for some in removed.values() for entry in some]
        echo_json({"version": 1, "removed": entries})
        return
    for folder in filter(removed.get, removed):
        click.echo(f"Removed the trims from {printable(folders.user_settings(folder))}")
    if not any(removed.values()):
        click.echo(f"There are no trims in {printable(folders.user_settings())}")
