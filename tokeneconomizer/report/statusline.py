"""One line for Claude Code's status line. It runs after every message, so it imports little."""

import time
from typing import Any

from tokeneconomizer import settings
from tokeneconomizer.base import state, values
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.ledger import index, ingest, sums
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.ledger.weights import effective
from tokeneconomizer.settings.sections.budget import Budget
from tokeneconomizer.settings.sections.weights import Weights
from tokeneconomizer.transcript import counts, find, latest

PATIENCE_SECONDS = 0.3
REFRESH_SECONDS = 600  # between searches for sessions that no hook reports
UNKNOWN = "unknown"


def line(status: dict[str, Any]) -> str:
    """`status` is what Claude Code sends on stdin. Whatever cannot be told is unknown."""
    transcript = values.text(status.get("transcript_path")).replace("\0", "")
    try:
        last = latest.last_request(transcript)
    except OSError:
        last = None
    return " | ".join([_context(status, last), _cache(last), *_today(transcript)])


def short(count: float) -> str:
    """Three digits at most: 950, 12.3k, 4.5M."""
    for unit in ("", "k", "M", "G"):
        if abs(count) < 999.5:
            return f"{count:.{int(bool(unit) and abs(count) < 99.95)}f}{unit}"
        count /= 1000
    return f"{count:,.0f}T"


def _context(status: dict[str, Any], last: latest.LastRequest | None) -> str:
    window = status.get("context_window")
    window = window if isinstance(window, dict) else {}
    size = counts.context(counts.read(window.get("current_usage"))) or (last and last.context)
    if not size:
        return f"context {UNKNOWN}"
    room = counts.count(window.get("context_window_size"))
    return f"context {short(size)}" + (f" of {short(room)}" if room else "")


def _cache(last: latest.LastRequest | None) -> str:
    left = last.cache_seconds_left(time.time()) if last else None
    if left is None:
        return f"cache {UNKNOWN}"
    if left <= 0:
        return "cache expired"
    return f"cache {int(left // 60)}m left" if left >= 60 else f"cache {int(left)}s left"


def _today(transcript: str) -> list[str]:
    try:
        weights, budget = settings.get(Weights), settings.get(Budget)
    except UserError:
        return ["settings invalid: run te doctor"]
    today = sums.today()

    def work(ledger: index.Index) -> list[str]:
        complete = _catch_up(ledger, transcript, today.since or 0)
        by_model, overhead = sums.by_model(ledger, today)
        used = sum(by_model.values(), Tokens())
        weighed = effective(by_model, weights, overhead.tokens)
        bound = "≥" * (not complete or used.is_lower_bound)
        spent = f"today {bound}{short(used.all)} tokens, {bound}{short(weighed)} effective"
        if bound and not weighed:
            spent = f"today {UNKNOWN}"
        elif budget.daily_tokens:
            counted = weighed if budget.counts == "effective" else used.all
            spent += f" ({bound}{counted / budget.daily_tokens:.0%} of budget)"
        if not ledger.sync():
            return [spent, f"bytes avoided {UNKNOWN}"]
        return [spent, f"{short(sums.tool_bytes(ledger, today).avoided)}B avoided"]

    try:
        return index.consult(work, time.monotonic() + PATIENCE_SECONDS)
    except (OSError, index.Unusable):
        return [f"today {UNKNOWN}: run te doctor"]


def _catch_up(ledger: index.Index, transcript: str, today: float) -> bool:
    """Take in this session, and now and then all others. False if that takes too long."""
    if settings.is_disabled():
        ledger.sync()
        return False  # the control arm records nothing
    complete = ingest.Backlog(ledger, find.of_session(transcript)).take_in()
    if complete and abs(time.time() - (ledger.fact(ingest.COMPLETE_AT) or 0)) > REFRESH_SECONDS:
        backlog = ingest.Backlog(ledger)
        backlog.put_first(today)
        complete = backlog.take_in()
    if not complete and ledger.lasting and state.first_time(f"import.{int(time.time() // 60)}"):
        ingest.in_background()
    return complete
