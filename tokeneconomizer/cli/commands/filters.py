"""The commands for writing output filters: `te filters` and `te compress`."""

import os
import shutil
import sys

import click

from tokeneconomizer.base import files
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural, printable
from tokeneconomizer.cli.output import styled, warn_of
from tokeneconomizer.output import gate, options, rulefiles, ruleformat, trust
from tokeneconomizer.output.decision import REASONS
from tokeneconomizer.output.filters import FILTERS
from tokeneconomizer.output.rule import Rule
from tokeneconomizer.report.table import DataTable

folder_argument = click.argument("folder", default=".", type=click.Path(exists=True))


@click.group("filters")
def filters_command() -> None:
    """List, test and trust output filters."""


@filters_command.command("list")
def list_() -> None:
    """Show the built-in filters, yours, and this project's."""
    table = DataTable(["Built-in filter", "For"])
    for name, use in FILTERS.items():
        table.add(name, ", ".join(use.commands) or "any command, by what it printed")
    click.echo(table.text())

    user, project = rulefiles.user_file(), rulefiles.project_file(os.getcwd())
    click.echo(f"\nYour filters: {printable(user)}")
    click.echo(
        _described(user, files.read_user_text(user)) if os.path.isfile(user) else "None yet."
    )
    if project:
        click.echo(f"\nThis project's: {printable(project)}")
        click.echo(_described(project, files.read_user_text(project)))
        click.echo(trust.objection(project) or "Trusted, and in force.")


@filters_command.command()
@click.argument("paths", metavar="[FILE]...", nargs=-1, type=click.Path(dir_okay=False))
def test(paths: tuple[str, ...]) -> None:
    """Check filter files and run their examples.

    With no FILE: the built-in ones, yours, and this project's, trusted or not.
    """
    passed = failed = 0
    for path in paths or _all_files():
        for name, table in ruleformat.parse(path, files.read_user_text(path)).items():
            if not table.examples:
                click.echo(f"{styled('none', 'yellow')}  {name}: it has no examples")
            for number, example in enumerate(table.examples, 1):
                label = printable(f"{name}: {example.name or f'example {number}'}")
                if problem := ruleformat.example_problem(Rule(name, table.fields()), example):
                    click.echo(f"{styled('FAIL', 'red')}  {label}, in {printable(path)}")
                    click.echo(printable(problem, lines=True))
                    failed += 1
                else:
                    click.echo(f"{styled('ok', 'green')}    {label}")
                    passed += 1
    click.echo(f"{plural(passed, 'example')} passed, {failed:,} failed")
    if failed:
        raise SystemExit(1)


@filters_command.command("trust")
@folder_argument
def trust_(folder: str) -> None:
    """Let a project's filters apply, until their file changes.

    Read .tokeneconomizer/filters.toml first: a filter can hide or reword any command's output.
    """
    path = _project_file(folder)
    text = files.read_user_text(path)
    described = _described(path, text)
    trust.grant(path, text)
    click.echo(f"{described}\n\nTrusted until it changes: {printable(path)}")


@filters_command.command()
@folder_argument
def untrust(folder: str) -> None:
    """Stop applying a project's filters."""
    path = _project_file(folder)
    trust.revoke(path)
    click.echo(f"Not trusted: {printable(path)}")


def _project_file(folder: str) -> str:
    folder = os.path.abspath(folder)
    if path := rulefiles.project_file(folder):
        return path
    raise UserError(f"there is no {rulefiles.IN_PROJECT} in {folder} or above it; write one first")


def _all_files() -> list[str]:
    found = [rulefiles.built_in_file(name) for name, use in FILTERS.items() if use.toml]
    own = (rulefiles.user_file(), rulefiles.project_file(os.getcwd()))
    return found + [path for path in own if path and os.path.isfile(path)]


def _described(path: str, text: str) -> str:
    table = DataTable(["Filter", "Match", "Description"])
    for name, written in ruleformat.parse(path, text).items():
        table.add(name, written.match, written.description)
    return table.text() if table.rows else "It holds no filter."


@click.command("compress")
@click.option(
    "--command", "line", required=True, metavar="CMD", help="The command that printed the output."
)
@click.option("--exit-code", type=int, default=0, show_default=True, help="Its exit status.")
@click.option("--explain", is_flag=True, help="Give the filter, reason and sizes on stderr.")
def compress_command(line: str, exit_code: int, explain: bool) -> None:
    """Try the filters on a command's output, read from stdin.

    Prints what would replace the output, or else the input unchanged. CMD is not run, and nothing
    is saved or recorded: where a note gives the original's path, the path is an example of
    typical length, and no such file exists. A web page is printed as its whole Markdown, where the
    hook may have room for an outline only.

    \b
    Example:
      pytest -v | te compress --command "pytest -v" --explain
    """
    if sys.stdin.isatty():
        raise UserError("pipe the output in, as in: pytest | te compress --command pytest")
    data = sys.stdin.buffer.read(gate.MAX_CHARS + 1)
    if len(data) > gate.MAX_CHARS:
        sys.stdout.buffer.write(data)
        shutil.copyfileobj(sys.stdin.buffer, sys.stdout.buffer)
        if explain:
            click.echo(f"Filter: none\nReason: too_large ({REASONS['too_large']})", err=True)
        return
    decision = options.compress(line, data, exit_code, os.getcwd())
    text = decision.whole or decision.text
    sys.stdout.buffer.write(data if text is None else text.encode(errors="replace"))
    sys.stdout.buffer.flush()
    if decision.fault:
        warn_of(decision.fault)
    if (path := rulefiles.project_file(os.getcwd())) and (objection := trust.objection(path)):
        click.echo(printable(f"{path}: {objection}"), err=True)
    if explain:
        click.echo(
            f"Filter: {printable(decision.filter or 'none')}\n"
            f"Reason: {decision.reason} ({REASONS[decision.reason]})\n"
            f"Bytes:  {len(data):,} raw, {decision.host_bytes:,} as the host sends them, "
            f"{decision.sent_bytes:,} with the plugin",
            err=True,
        )
