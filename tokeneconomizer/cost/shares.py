"""Some transcripts' part in a bill. The index keeps it until one of its inputs changes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from os import fsencode
from typing import NamedTuple, TypeVar
from zlib import crc32

from tokeneconomizer.claude.transcript.prefix import Piece
from tokeneconomizer.cost.agents import AgentCosts
from tokeneconomizer.cost.forecast import Forecast
from tokeneconomizer.cost.outputs import Outputs
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import Account

Member = TypeVar("Member")
USUAL_GROUP = 8  # transcripts. With more, a report reads less, but a change costs more


class OwnShare(NamedTuple):
    """What is kept of one transcript apart from the others."""

    is_replayed: bool  # as a main agent's, with requests in the period
    agent: AgentCosts | None  # where it is a subagent's
    agent_calls: int


class Share:
    def __init__(self, tally: Tally, top: int) -> None:
        self.tally, self.outputs, self.forecast = tally, Outputs(top), Forecast()
        self.weighted: defaultdict[Account, float] = defaultdict(float)
        self.bytes_sent: Counter[Piece] = Counter()  # in all the main agent's requests
        self.claimed: list[int] = []  # the numbers of the ledger's requests
        self.by_path: dict[str, OwnShare] = {}

    def add(self, other: "Share") -> None:
        """Its sums alone."""
        self.tally.add(other.tally)
        self.outputs.add(other.outputs)
        self.forecast.add(other.forecast)
        self.bytes_sent.update(other.bytes_sent)
        for account, weighted in other.weighted.items():
            self.weighted[account] += weighted


def groups(members: Iterable[Member], path_of: Callable[[Member], str]) -> Iterator[list[Member]]:
    """A path decides whether it ends a group, so a new transcript leaves the other groups alone."""
    group: list[Member] = []
    for member in members:
        group.append(member)
        if crc32(fsencode(path_of(member))) % USUAL_GROUP == 0:
            yield group
            group = []
    if group:
        yield group
