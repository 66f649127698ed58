import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.cli import status_line

MAX_INPUT_BYTES = status_line.MAX_INPUT_BYTES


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
    click.echo(status_line.from_stdin())
