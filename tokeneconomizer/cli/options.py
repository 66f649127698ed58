"""The options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from tokeneconomizer.report import periods

CommandFunction = Callable[..., None]
Option = Callable[[CommandFunction], CommandFunction]
PATH = click.Path(path_type=Path)
FILE = click.Path(path_type=Path, dir_okay=False)
FOLDER = click.Path(path_type=Path, file_okay=False)


def count_option(flag: str, default: int, help: str, most: int | None = None) -> Option:
    """An option that takes a whole number from 1 to `most`."""
    allowed = click.IntRange(1, most)
    return click.option(
        flag, type=allowed, default=default, show_default=True, metavar="N", help=help
    )


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
top_option = count_option("--top", 5, "How many lines each list shows.")
prices_option = click.option(
    "--prices",
    "price_file",
    metavar="FILE",
    help="Show costs from this price file (TOML, or LiteLLM's JSON), instead of the one in "
    "the settings.",
)


project_option = click.option(
    "--project",
    metavar="NAME",
    help="Only this project: its name in te usage --by project, or a path in it, such as a dot.",
)


def all_option(what: str) -> Option:
    return click.option("--all", "whole", is_flag=True, help=f"Show {what}.")


def report_options(command: CommandFunction) -> CommandFunction:
    """Adds --project to the options of the `period`."""

    @period_options
    @project_option
    @wraps(command)
    def with_project(period: periods.Period, project: str | None, **others: Any) -> None:
        command(period=period._replace(project=project), **others)

    return with_project


def period_options(command: CommandFunction) -> CommandFunction:
    """Adds --since, --until and --tz, which the command gets as one `period`."""

    @click.option(
        "--since",
        metavar="DAY",
        help="The first day: today, yesterday, a date such as 2026-03-31, the start of a week "
        "(2026-W14), month (2026-03) or year, or 7d or 2w for the "
        "last 7 days or 2 weeks, today included. Default: all history.",
    )
    @click.option(
        "--until", metavar="DAY", help="The last day, week, month or year, which is included."
    )
    @click.option(
        "--tz",
        metavar="ZONE",
        help="The time zone of those days, such as Europe/Berlin, UTC or +05:30. Default: local.",
    )
    @wraps(command)
    def with_period(since: str | None, until: str | None, tz: str | None, **others: Any) -> None:
        command(period=periods.parse(since, until, tz), **others)

    return with_period
