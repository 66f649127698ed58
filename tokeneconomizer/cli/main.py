"""The `te` command: where its subcommands are, and the one place where errors become messages."""

import ast
import importlib
import io
import os
import pkgutil
import sys
from typing import Any

import click

from tokeneconomizer import __version__
from tokeneconomizer.base import process
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import printable
from tokeneconomizer.cli import commands

# The commands of `te`, in the order of `te --help`. One that is not named here cannot be run.
GROUPS = {
    "Every day": ("usage", "limits", "session", "audit", "tune", "report", "recall", "doctor"),
    "Set up": ("demo", "install", "uninstall", "config", "statusline"),
    "Use fewer tokens": ("trim", "facts", "filters", "compress", "routing", "route"),
    "Measure and maintain": ("ab", "bench", "ledger"),
}
# The command NAME is the function NAME_command in commands/NAME.py, or in the module named here.
_MODULES = {
    "limits": "usage",
    "session": "audit",
    "tune": "audit",
    "report": "audit",
    "uninstall": "install",
    "doctor": "install",
    "compress": "filters",
    "route": "routing",
}
_TAKE_TEXT = (["recall"], ["route"], ["compress"], ["config"], ["facts"])


class _Te(click.Group):
    """Imports only the command that is run, since importing them all is slow."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name for names in GROUPS.values() for name in names)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{commands.__name__}.{_MODULES.get(name, name)}")
        command: click.Command = getattr(module, f"{name}_command")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(len(name) for names in GROUPS.values() for name in names)
        for title, names in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), _summary(name)) for name in names])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(printable(str(error), lines=True)) from None
        except BrokenPipeError:
            raise  # click exits on it without a message.
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise click.ClickException(printable(cause)) from None


def _summary(name: str) -> str:
    """The first sentence of a command's help, read from its source so that nothing is imported."""
    source = pkgutil.get_data(commands.__name__, f"{_MODULES.get(name, name)}.py") or b""
    functions = {n.name: n for n in ast.parse(source).body if isinstance(n, ast.FunctionDef)}
    described = click.Command(name, help=ast.get_docstring(functions[f"{name}_command"]))
    return described.get_short_help_str(200)


@click.group("te", cls=_Te, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tokeneconomizer")
def te() -> None:
    """Lower what a solved task costs in Claude Code, and see whether it did."""


def _use_utf8() -> None:
    """The host's paths and text are UTF-8, whatever the locale."""
    if sys.getfilesystemencoding() != "utf-8" and sys.platform != "win32":  # it has no true exec
        command = process.module_command("tokeneconomizer", *sys.argv[1:])
        os.execv(command[0], command)
    for stream in (sys.stdout, sys.stderr):  # On Windows, a pipe has the locale's code page.
        if isinstance(stream, io.TextIOWrapper) and stream.encoding != "utf-8":
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def main() -> None:
    process.collect_less()  # The `te` script of an older install starts here, not in start.py.
    _use_utf8()
    # On Windows click expands *, ~, $NAME and %NAME% even in quotes, as no shell does it there.
    te(prog_name="te", windows_expand_args=sys.argv[1:2] not in _TAKE_TEXT)
