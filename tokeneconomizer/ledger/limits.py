"""The recorded readings of a subscription's limits."""

from tokeneconomizer.base.values import moment
from tokeneconomizer.claude.rate_limits import Reading
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.sums import Selection

_READINGS = "FROM records WHERE kind = 'limit' AND [window] != '' AND percent >= 0"


def readings(ledger: Index, selection: Selection) -> list[Reading]:
    """Those of every window in the period, the oldest first."""
    query = f"SELECT [window], percent, resets_at, ts {_READINGS} AND {selection.where}"
    return [_reading(*row) for row in ledger.db.execute(f"{query} ORDER BY ts, rowid")]


def latest(ledger: Index) -> list[Reading]:
    """The last of each kind, whether or not its window has reset since."""
    query = f"SELECT [window], percent, resets_at, max(ts) {_READINGS} AND {Selection().where}"
    return [_reading(*row) for row in ledger.db.execute(f"{query} GROUP BY [window]")]


def _reading(kind: str, percent: float, resets_at: float | None, read_at: float) -> Reading:
    return Reading(kind=kind, percent_used=percent, resets_at=moment(resets_at), read_at=read_at)
