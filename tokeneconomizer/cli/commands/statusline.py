import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.report import statusline


@click.command("statusline")
@click.option("--install", is_flag=True, help="Make it the status line in your settings.json.")
@click.option("--replace", is_flag=True, help="With --install: replace your own line, unasked.")
def statusline_command(install: bool, replace: bool) -> None:
    """Print Claude Code's status line, or set it up.

    It shows the room left before the next compaction, a subscription's limits, when the cache
    expires and today's tokens, as far as they fit the terminal. Claude Code sends the session on
    stdin. `te uninstall` undoes --install, and puts back a line that it replaced.
    """
    if install:
        # Imported only here, since the line itself is drawn after every message and must be quick.
        from tokeneconomizer.cli.commands.install import set_status_line

        set_status_line(replace=replace)
    elif replace:
        raise UserError("--replace goes with --install")
    else:
        click.echo(statusline.from_stdin())
