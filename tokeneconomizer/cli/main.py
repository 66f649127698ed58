"""The `te` command, and the one place where its errors become messages."""

import io
import os
import sys
from typing import Any

import click

from tokeneconomizer import __version__
from tokeneconomizer.base import process
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import printable
from tokeneconomizer.cli import commands
from tokeneconomizer.cli.discovery import PackageGroup

# The order of `te --help`. A test checks that it names every command.
GROUPS = {
    "Every day": ("usage", "limits", "session", "audit", "tune", "report", "doctor"),
    "Set up": ("demo", "install", "uninstall", "config", "statusline"),
    "Use fewer tokens": ("trim", "facts", "filters", "compress", "routing", "route"),
    "Measure and maintain": ("ab", "bench", "ledger"),
}


class _Te(PackageGroup):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(len(name) for names in GROUPS.values() for name in names)
        for title, names in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), self.summary(name)) for name in names])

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


def _use_utf8() -> None:
    """The host's paths and text are UTF-8, whatever the locale."""
    if sys.getfilesystemencoding() != "utf-8":
        command = process.module_command("tokeneconomizer", *sys.argv[1:])
        os.execv(command[0], command)
    for stream in (sys.stdout, sys.stderr):  # on Windows, a pipe has the locale's code page
        if isinstance(stream, io.TextIOWrapper) and stream.encoding != "utf-8":
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def main() -> None:
    process.collect_less()  # an older install's `te` starts here, and not in start.py
    _use_utf8()
    te(prog_name="te")
