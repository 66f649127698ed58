"""The commands about local answers: `te routing` and `te route`."""

import sys

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.outcomes import OUTCOME_OF, REASONS
from tokeneconomizer.base.text import decode
from tokeneconomizer.cli.options import json_option, report_options
from tokeneconomizer.cli.output import echo_json, show
from tokeneconomizer.local import mode as modes
from tokeneconomizer.report.periods import Period
from tokeneconomizer.report.routing import RoutingReport
from tokeneconomizer.report.table import DataTable

MAX_PROMPT_BYTES = 10_000_000


@click.command("routing")
@report_options
@json_option
def routing_command(period: Period, as_json: bool) -> None:
    """Show how many prompts were answered locally, and why the rest were not."""
    show(RoutingReport(period).document(), as_json)


@click.command("route")
@click.argument("words", metavar="[PROMPT]", nargs=-1)
@click.option("--explain", is_flag=True, help="Also say why.")
@json_option
def route_command(words: tuple[str, ...], explain: bool, as_json: bool) -> None:
    """Show whether a local model would be tried for one prompt.

    The prompt is PROMPT, or stdin. It assumes an interactive terminal and a reachable model,
    calls none, and records nothing. "Eligible" means that the mode hard would try one.
    """
    prompt, mode = " ".join(words) or _read_stdin(), modes.current()
    hard, now = modes.route(prompt, mode="hard"), modes.route(prompt, mode=mode)
    outcome = OUTCOME_OF[hard.reason] if hard.reason else None
    why = REASONS[outcome][hard.reason] if outcome and hard.reason else f"it is {hard.evidence}"
    if as_json:
        result: dict[str, object] = {"eligible": hard.reason is None}
        if hard.reason:
            result |= {"outcome": outcome, "reason": hard.reason}
        echo_json({**result, "why": why, "mode": mode, "tried_in_this_mode": now.reason is None})
        return
    table = DataTable(["", ""])
    table.add("Eligible", f"no: {outcome}, {hard.reason}" if hard.reason else "yes")
    if explain:
        table.add("Why", why)
    goes_to = f"goes to Claude ({now.reason})" if now.reason else "a local model is tried"
    table.add(f"Mode {mode}", goes_to)
    click.echo(table.text())


def _read_stdin() -> str:
    if sys.stdin.isatty():
        raise UserError('no prompt given; try: te route --explain "what is a closure"')
    data = sys.stdin.buffer.read(MAX_PROMPT_BYTES + 1)
    if len(data) > MAX_PROMPT_BYTES:
        raise UserError(f"the prompt is larger than the limit of {MAX_PROMPT_BYTES:,} bytes")
    return decode(data, "replace").replace("\r\n", "\n")
