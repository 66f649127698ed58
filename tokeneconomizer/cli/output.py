"""What every command prints with: documents, JSON, colour and progress."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click
import orjson

from tokeneconomizer.base import jsonlite
from tokeneconomizer.report.document import ReportDocument

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
prices_option = click.option(
    "--prices",
    "price_file",
    metavar="FILE",
    help="Show costs from this price file (TOML, or LiteLLM's JSON), instead of the one in "
    "the settings.",
)


def echo_json(value: object) -> None:
    try:
        click.echo(orjson.dumps(value, option=orjson.OPT_INDENT_2).decode())
    except orjson.JSONEncodeError:  # a path that is not UTF-8
        click.echo(jsonlite.dumps(value))


def show(document: ReportDocument, as_json: bool = False, markdown: bool = False) -> None:
    if as_json:
        echo_json(document.json)
    else:
        click.echo(document.markdown() if markdown else document.text(_paint))


def _paint(text: str, style: str) -> str:
    return styled(text, bold=True) if style == "bold" else styled(text, style)


def styled(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    """click.echo drops the style where the output is no terminal."""
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour, bold=bold or None)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar on stderr, on a terminal only. Yields the function that advances it."""
    hidden = not sys.stderr.isatty()
    with click.progressbar(length=total, label=label, file=sys.stderr, hidden=hidden) as bar:
        yield bar.update
