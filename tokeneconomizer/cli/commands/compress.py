import os
import shutil
import sys

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import printable
from tokeneconomizer.output import gate, options, rulefiles, trust
from tokeneconomizer.output.decision import REASONS


@click.command("compress")
@click.option(
    "--command", "line", required=True, metavar="CMD", help="The command that printed the output."
)
@click.option("--exit-code", type=int, default=0, show_default=True, help="Its exit status.")
@click.option("--explain", is_flag=True, help="Give the filter, reason and sizes on stderr.")
def command(line: str, exit_code: int, explain: bool) -> None:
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
        click.echo(printable("Warning ({}): {}".format(*decision.fault), lines=True), err=True)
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
