import click

from tokeneconomizer.base.text import printable
from tokeneconomizer.host import folders
from tokeneconomizer.install import registration


@click.command("install")
def command() -> None:
    """Add the hooks and /tokeneconomizer to Claude Code.

    For a pip or uv install. Your own hooks and settings are kept. A marketplace install does not
    need this, and with both each hook still runs once.
    """
    done = "Added the hooks to" if registration.install() else "The hooks are already in"
    click.echo(f"{done} {printable(folders.user_settings())}")
    click.echo("Start a new Claude Code session. Check with `te doctor`; undo with `te uninstall`.")
