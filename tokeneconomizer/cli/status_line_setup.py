"""The dialogue of `te statusline --install`."""

import json
import os
import sys

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import printable
from tokeneconomizer.base.values import table, text
from tokeneconomizer.claude import configured, folders
from tokeneconomizer.claude.install import status_line, target


def install(*, replace: bool) -> None:
    target.current().require_support()
    own = status_line.users_own()
    if own is not None and not replace:
        shown = printable(text(table(own).get("command")) or json.dumps(own))
        found = f"You have a status line of your own:\n  {shown}"
        if not (sys.stdin and sys.stdin.isatty()):
            raise UserError(f"{found}\nIt is untouched. To replace it, add --replace.")
        if not click.confirm(f"{found}\nReplace it? `te uninstall` puts it back."):
            click.echo("Nothing was changed.")
            return
    done = "Set the status line in" if status_line.install(own) else "The status line is already in"
    click.echo(f"{done} {printable(folders.user_settings())}")
    if configured.status_line_command(os.getcwd()) != status_line.wanted()["command"]:
        click.echo("In this folder, a project's or your organisation's own line overrides it.")
    click.echo("Undo with `te uninstall`.")
