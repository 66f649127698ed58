"""What the plugin changed in one conversation at the time, which a baseline has to take back."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude.transcript.counts import LONG_TTL, SHORT_TTL
from tokeneconomizer.cost.summary import Summary
from tokeneconomizer.cost.trace import LISTINGS, POINTER, THIN, Cut
from tokeneconomizer.ledger.tokens import INJECTED_OVERHEAD

HOSTS_LIFETIME = {"shortened": LONG_TTL, "lengthened": SHORT_TTL}  # by what the plugin did to it


class PastChanges(NamedTuple):
    """In tokens. The filters, the compactions and the pings are known in other ways."""

    deferred: Mapping[str, float] = {}  # by tool, in a subagent
    listings: float = 0.0
    held: float = 0.0  # that a subagent's first request read, since it waited for a sibling
    cuts: tuple[tuple[float, Cut], ...] = ()  # each with its time
    host_lifetime: int = 0  # seconds, where the plugin chose the other one


def of(summary: Summary, records: Iterable[Json]) -> PastChanges:
    """`records` are the conversation's own, in order."""
    deferred: dict[str, float] = {}
    listings: Counter[int] = Counter()  # the host lists anew after each compaction
    compactions = [time for time, _ in summary.compactions]
    cuts, held, host_lifetime = [], 0, 0
    for record in records:
        mechanism, tokens = record["mechanism"], record["tokens"] or 0
        if record["kind"] == "deferral" and summary.agent:
            deferred |= {tool: size or 0 for tool, size in record["tools"].items()}
        elif mechanism == LISTINGS and record["action"] == "restored":
            handed_back = record["overhead"].get(INJECTED_OVERHEAD) or 0
            cuts.append((record["ts"], Cut(LISTINGS, -handed_back, was_made=True)))
        elif mechanism == LISTINGS:
            listings[bisect_right(compactions, record["ts"])] += tokens
        elif mechanism in (POINTER, THIN):
            cuts.append((record["ts"], Cut(mechanism, tokens, was_made=True)))
        elif mechanism == "stagger":
            held = tokens
        elif mechanism == "lifetime":
            host_lifetime = HOSTS_LIFETIME.get(record["action"], 0)
    shortened = max(listings.values(), default=0)
    return PastChanges(deferred, shortened, held, tuple(cuts), host_lifetime)
