"""The pauses of a scripted session, and its records as they would be had the pauses been real."""

import random
import re
from bisect import bisect_right
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from tokeneconomizer.lab.session.clock import Move
from tokeneconomizer.lab.session.script import SIZES, Script

LEAST_SECONDS = 60  # Nothing notices a shorter pause, and each move of the clock takes time.
_DATE = re.compile(rb'(?<="timestamp":")[\d-]{10}T[\d:.]{12}Z')
_NUMBER = re.compile(rb'(?<=":)\d{10}(?:(\d{3})|\.\d+)?(?=[,}])')  # epoch seconds, or ms


class Plan(NamedTuple):
    """How the user pays, which decides how long the cache lasts."""

    label: str
    cache: str
    variables: dict[str, str]


API_KEY, SUBSCRIPTION = "api-key", "subscription"
PLANS = {
    API_KEY: Plan("with an API key", "five minutes", {}),
    SUBSCRIPTION: Plan("on a subscription", "an hour", {"ENABLE_PROMPT_CACHING_1H": "1"}),
}


def add(played: Script, seed: str) -> None:
    """They have their own draws, so the script is the same with them and without."""
    chance = random.Random(f"pauses:{seed}")
    for number, step in enumerate(played.steps[1:], 1):
        seconds = chance.choice(SIZES["pause_at_prompt" if step.prompt else "pause_in_turn"])
        played.steps[number] = step._replace(pause=seconds * (seconds >= LEAST_SECONDS))


def retimed(rows: bytes, moves: Sequence[Move], began: float, ended: float) -> bytes:
    """A transcript or ledger of the real times `began` to `ended`, with the clock's pauses in it.

    The end keeps its time and the rest moves back, so that nothing lies in the future.
    """

    def moved(at: float) -> float:
        if not began <= at <= ended:
            return at
        last = moves[bisect_right(moves, at, key=lambda move: move.at) - 1]
        return at + last.ahead - moves[-1].ahead

    def date(found: re.Match[bytes]) -> bytes:
        at = datetime.fromtimestamp(
            moved(datetime.fromisoformat(found[0].decode()).timestamp()), UTC
        )
        return at.isoformat(timespec="milliseconds").replace("+00:00", "Z").encode()

    def number(found: re.Match[bytes]) -> bytes:
        unit, places = 1000 if found[1] else 1, len(found[0].partition(b".")[2])
        return f"{moved(float(found[0]) / unit) * unit:.{places}f}".encode()

    return _NUMBER.sub(number, _DATE.sub(date, rows))
