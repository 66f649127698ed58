import sys

import click

from tokeneconomizer.base import jsonl
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.context.profiles import Sizes
from tokeneconomizer.hook import governed
from tokeneconomizer.host import mod
from tokeneconomizer.host.status import Status
from tokeneconomizer.report import statusline

MAX_INPUT_BYTES = 1_000_000


@click.command("statusline")
@click.option("--install", is_flag=True, help="Make it the status line in your settings.json.")
@click.option("--replace", is_flag=True, help="With --install: replace your own line, unasked.")
def command(install: bool, replace: bool) -> None:
    """Print Claude Code's status line, or set it up.

    It shows the room left before the next compaction, a subscription's limits, when the cache
    expires and today's tokens, as far as they fit the terminal. Claude Code sends the session on
    stdin. `te uninstall` undoes --install, and puts back a line that it replaced.
    """
    if install:
        # Only here: the line itself is drawn after every message.
        from tokeneconomizer.cli import status_line_setup

        status_line_setup.install(replace=replace)
        return
    if replace:
        raise UserError("--replace goes with --install")
    is_piped = sys.stdin is not None and not sys.stdin.isatty()
    sent = sys.stdin.buffer.read(MAX_INPUT_BYTES) if is_piped else b""
    click.echo(statusline.line(jsonl.parse(sent) or {}, _governed_sizes))


def _governed_sizes(status: Status) -> Sizes | None:
    memory = governed.load(status.session) if mod.is_in_this_host() else None
    return governed.thresholds(memory, status.model) if memory else None
