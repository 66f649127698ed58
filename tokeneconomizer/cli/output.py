"""What every command prints with: documents, JSON, colour and progress."""

import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from tokeneconomizer.base.text import printable
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.report.table import WIDTH


def echo_json(value: object) -> None:
    """Prints UTF-8 on any console. A lone surrogate, as in a path that is not UTF-8, is escaped."""
    finite = json.loads(json.dumps(value), parse_constant=lambda _: None)  # JSON has no NaN.
    click.echo(json.dumps(finite, indent=2, ensure_ascii=False).encode(errors="backslashreplace"))


def warn_of(fault: tuple[str, str]) -> None:
    click.echo(printable("Warning ({}): {}".format(*fault), lines=True), err=True)


def show(document: ReportDocument, as_json: bool = False, markdown: bool = False) -> None:
    if as_json:
        echo_json(document.json)
    else:
        width = max(shutil.get_terminal_size().columns * sys.stdout.isatty(), WIDTH)
        click.echo(document.markdown() if markdown else document.text(styled, width))


def styled(text: str, style: str) -> str:
    """`style` is "bold" or a colour. click.echo drops it where the output is not a terminal."""
    if os.environ.get("NO_COLOR"):
        return text
    return click.style(text, bold=True) if style == "bold" else click.style(text, fg=style)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar on stderr, on a terminal only. Yields the function that advances it."""
    hidden = not sys.stderr.isatty()
    with click.progressbar(length=total, label=label, file=sys.stderr, hidden=hidden) as bar:
        yield bar.update
