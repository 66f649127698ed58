import re

import click

from tokeneconomizer.base import paths
from tokeneconomizer.base.text import printable
from tokeneconomizer.claude import configured, folders
from tokeneconomizer.claude.install import registration, status_line
from tokeneconomizer.claude.trim import changes


@click.command("uninstall")
def command() -> None:
    """Take back all that te put in Claude Code's settings.

    That is the hooks of `te install`, the entries of `te trim` and the status line. The ledger
    and te's own settings are kept.
    """
    settings_file = printable(folders.user_settings())
    if registration.uninstall():
        click.echo(f"Removed the hooks from {settings_file}")
    else:
        click.echo(f"There are no hooks from `te install` in {settings_file}")
    if changes.undo():
        click.echo(f"Removed the trims from {settings_file}")
    if status_line.uninstall():
        click.echo(f"Took back the status line in {settings_file}")
    for folder in registration.misplaced():
        if any([registration.uninstall(folder), changes.undo(folder)]):
            click.echo(f"Removed te's entries from {printable(folders.user_settings(folder))}")
    if paths.NAME in dict(configured.enabled_plugins("")):
        click.echo(f"The marketplace install is still on: claude plugin uninstall {paths.NAME}")
    if re.search(rf"\b(te|{paths.NAME})['\"]? statusline\b", configured.status_line_command("")):
        click.echo("Your statusLine setting still runs te; remove it yourself.")
    click.echo(f"The ledger is kept in {printable(paths.ledger_dir())}")
