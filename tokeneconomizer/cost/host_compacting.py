"""How Claude Code would have compacted one session by itself, as far as the ledger tells."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import product
from typing import NamedTuple

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.cost import windows
from tokeneconomizer.cost.requests import BilledRequest
from tokeneconomizer.cost.windows import REPORTED, Known, Seen, Windows
from tokeneconomizer.governor.state import HOST, PLUGIN
from tokeneconomizer.ledger import receipts
from tokeneconomizer.ledger.index import Index

_HOSTS_ERROR = 12_000  # tokens, by which its estimate of a context can be off
_DEARER_BY = (0.0, 2.0)


class Host(NamedTuple):
    """With the defaults, it never compacts."""

    compacts_at: Mapping[str, int | None] = {}  # by model
    is_reported: bool = False
    dearer_by: float = 1.0  # its summary and the rereading after it, against this session's own
    compacts_sooner: bool = False  # than it really did, where the context would have been larger


class Hosts(NamedTuple):
    window: Known | None = None  # None where it makes no difference
    likely: Host = Host()
    others: tuple[Host, ...] = ()  # for the range


def in_ledger(ledger: Index) -> Windows:
    """What all sessions show. It reads every request, so it is for those with no record."""
    records, compacted = receipts.of_windows(ledger), defaultdict(list)
    for record in (record for record in records if record["cause"] == HOST):
        compacted[record["session"]].append(record["before"] or 0)
    history = (Seen(*row, compacted[row[0]]) for row in receipts.largest_requests(ledger))
    return Windows(history, (record for record in records if record["kind"] == "window"))


def of(main: list[BilledRequest], events: list[Json], history: Callable[[], Windows]) -> Hosts:
    """`main` and `events` are the main agent's."""
    reported = [event | {"session": ""} for event in events if event["kind"] == "window"]
    compactions = [event for event in events if event["kind"] == "compaction"]
    if not (main and (reported or any(event["cause"] == PLUGIN for event in compactions))):
        return Hosts()
    top, own = max(main, key=lambda request: request.context), Windows((), reported)
    sizes = [event["before"] or 0 for event in compactions if event["cause"] == HOST]
    seen = Seen("", events[0]["project"], top.model, top.time, top.context, sizes)
    known = own.of(seen) or history().of(seen) or windows.assumed(seen, [], {})
    points = {model: each.compacts_at for model, each in own.reported("").items()}
    largest: defaultdict[str, int] = defaultdict(int)  # no request that was sent was compacted
    for request in main:
        largest[request.model] = max(largest[request.model], request.context)

    def host(point: int | None, shift: int = 0, dearer_by: float = 1.0) -> Host:
        each = {model: points.get(model, point) for model in largest}
        shifted = {model: p and max(p + shift, largest[model] + 1) for model, p in each.items()}
        return Host(shifted, known.source == REPORTED, dearer_by)

    tried = {known.compacts_at, *(() if known.source == REPORTED else windows.possible(seen))}
    most = _most_context(main, events) + _HOSTS_ERROR
    near = sorted(point for point in {*tried, *points.values()} if point and point <= most)
    others = [host(*each) for each in product(near, (-_HOSTS_ERROR, _HOSTS_ERROR), _DEARER_BY)]
    others += [host(None)] * (len(tried) > len(near) > 0)  # one of them is never reached
    if sizes:  # with no plugin, the host's own compactions could have come at other steps
        others.append(host(known.compacts_at)._replace(compacts_sooner=True))
    return Hosts(known, host(known.compacts_at), tuple(others))


def _most_context(main: list[BilledRequest], events: list[Json]) -> int:
    """A generous bound with no plugin: twice the first request, and all that was new later."""
    new = sum(request.tokens.cache_write + request.tokens.input for request in main[1:])
    whole = sum(event["host_bytes"] or 0 for event in events if event["intercepted"])
    return 2 * main[0].context + new + whole
