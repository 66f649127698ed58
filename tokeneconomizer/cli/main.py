"""The `te` command, and the one place where its errors become messages."""

from typing import Any

import click

from tokeneconomizer import __version__
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import printable
from tokeneconomizer.cli import commands
from tokeneconomizer.cli.discovery import PackageGroup


class _Te(PackageGroup):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(printable(str(error), lines=True)) from None
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(printable(cause)) from None


@click.group(
    "te", cls=_Te, package=commands, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="tokeneconomizer")
def te() -> None:
    """Lower what a solved task costs in Claude Code, and see whether it did."""


def main() -> None:
    te(prog_name="te")
