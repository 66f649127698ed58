"""The options with which every report chooses its days."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = (
    click.option(
        "--since",
        metavar="DAY",
        help="The first day: today, yesterday, a date such as 2026-03-31, the start of a week "
        "(2026-W14), month (2026-03) or year, or 7d or 2w for the "
        "last 7 days or 2 weeks, today included. Default: all history.",
    ),
    click.option(
        "--until", metavar="DAY", help="The last day, week, month or year, which is included."
    ),
    click.option(
        "--tz",
        metavar="ZONE",
        help="The time zone of those days, such as Europe/Berlin, UTC or +05:30. Default: local.",
    ),
)


def period_options(command: Command) -> Command:
    """Adds `since`, `until` and `tz`, for report.periods.parse."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
