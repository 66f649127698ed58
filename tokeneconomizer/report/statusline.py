"""One line for Claude Code's status line. It runs after every message, so it imports little."""

import math
import os
import sys
import time
from typing import Any

from tokeneconomizer import settings
from tokeneconomizer.base import jsonl, state, text
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import printable
from tokeneconomizer.claude import mod, rate_limits
from tokeneconomizer.claude.status import Status, columns
from tokeneconomizer.claude.transcript import counts, find, latest
from tokeneconomizer.governor import compaction, timing
from tokeneconomizer.governor import state as governor_state
from tokeneconomizer.governor.profiles import Sizes
from tokeneconomizer.ledger import index, ingest, sums
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.ledger.weights import effective
from tokeneconomizer.settings.sections import Budget, Weights

MAX_INPUT_BYTES = 1_000_000
PATIENCE_SECONDS = 0.3
REFRESH_SECONDS = 600  # between searches for sessions that no hook reports
UNKNOWN = "unknown"
_WINDOWS = {"five_hour": "5h", "seven_day": "7d"}
SEPARATOR = " | "
_TROUBLE = "run te doctor"

Forms = list[str]  # of one part of the line, each shorter than the one before


def from_stdin() -> str:
    is_piped = sys.stdin is not None and not sys.stdin.isatty()
    sent = sys.stdin.buffer.read(MAX_INPUT_BYTES) if is_piped else b""
    return line(jsonl.parse(sent) or {})


def line(status: dict[str, Any]) -> str:
    """`status` is what Claude Code sends on stdin. Whatever cannot be told is unknown."""
    told, now = Status(status), time.time()
    used = counts.read(told.usage)
    size, expiry = counts.context(used), told.cache_expires_at
    if not (size and expiry) and (last := _last_request(told.transcript)):
        size, told.model = size or last.context or 0, told.model or last.model
        if not expiry and (left := last.cache_seconds_left(now)) is not None:
            expiry = now + left
    if (pinged_until := governor_state.current(told.session).warm_until) > max(expiry or 0, now):
        expiry, told.is_cache_cold = pinged_until, False
    is_cold = not told.has_no_cache and (told.is_cache_cold or (expiry or math.inf) <= now)
    context = _context(told, size, used["output"] or 0, is_cold=is_cold)
    cache = _cache(told, expiry, now, is_cold=is_cold)
    return _fitted(context, _limits(told, now), cache, _today(told, has_requests=bool(size)))


def short(count: float) -> str:
    """Three digits at most: 950, 12.3k, 4.5M."""
    for unit in ("", "k", "M", "G"):
        if abs(count) < 999.5:
            return f"{count:.{int(bool(unit) and abs(count) < 99.95)}f}{unit}"
        count /= 1000
    return f"{count:,.0f}T"


def _fitted(context: Forms, limits: Forms, cache: Forms, today: Forms) -> str:
    """Today's figures give way first. Then the words are shortened, and then parts left out."""
    parts, width = (context, limits, cache), columns()
    long, brief = ([forms[which] for forms in parts if forms] for which in (0, -1))
    choices = [[*long, form] for form in today]
    choices += [[*brief, _TROUBLE]] * (_TROUBLE in today) + [long, brief]
    choices += [brief[:count] for count in range(len(brief) - 1, 0, -1)]
    lines = [SEPARATOR.join(choice) for choice in choices]
    return next((each for each in lines if width is None or len(each) <= width), lines[-1])


def _last_request(transcript: str) -> latest.LastRequest | None:
    try:
        return latest.last_request(transcript)
    except OSError:
        return None


def _context(told: Status, size: int, output: int, *, is_cold: bool) -> Forms:
    if not size:
        return [f"context {UNKNOWN}"]
    lead, carried = f"context {short(size)}", size + output
    window, is_estimate = told.window(size)
    if window.compacts_at is None:
        whole = f" of {short(told.capacity)}" * bool(told.capacity)
        return [f"{lead}{whole}, auto-compact off", lead + whole]
    sizes = None if window.chosen_by else _governed_sizes(told)
    if timing.reason(sizes, carried, at_prompt=True, cold=is_cold):
        return [f"{lead}, folds at next prompt", "folds next"]
    if carried >= window.compacts_at:
        return [f"{lead}, compacts at next prompt", "compacts next"]
    limit, event = min(
        (window.compacts_at, "compaction"), (sizes.at_prompt if sizes else math.inf, "fold")
    )
    left = "~" * is_estimate + short(limit - carried)
    return [f"{lead}, {left} to {event}", f"{left} left"]


def _governed_sizes(told: Status) -> Sizes | None:
    """The sizes at which the plugin will compact."""
    try:
        known = governor_state.load(told.session) if mod.is_present() else None
        return compaction.sizes_in_force(known, told.model) if known else None
    except UserError:
        return None  # with invalid settings the governor does nothing


def _limits(told: Status, now: float) -> Forms:
    readings = rate_limits.from_status_line(told.rate_limits, now)
    shown = [
        f"{_WINDOWS.get(each.kind) or printable(each.name)} {_percent(each.percent_used)}%"
        for each in readings
        if each.is_current(now)
    ]
    return [", ".join(shown), " ".join(shown)] if shown else []


def _percent(used: float) -> int:
    """100 is kept for a limit that is used up."""
    return round(used) if used >= 100 else min(round(used), 99)


def _cache(told: Status, expiry: float | None, now: float, *, is_cold: bool) -> Forms:
    """A clock time, since the line is not drawn again while the user is idle."""
    if told.has_no_cache:
        return ["no cache"]
    if is_cold:
        return ["cache expired"]
    if not expiry:
        return [f"cache {UNKNOWN}"]
    until = text.moment(expiry, now)
    return [f"cache until {until}", f"cache {until}"]


def _today(told: Status, *, has_requests: bool) -> Forms:
    try:
        weights, budget = settings.get(Weights), settings.get(Budget)
    except UserError:
        return ["settings invalid: run te doctor", _TROUBLE]
    today = sums.today()

    def work(ledger: index.Index) -> Forms:
        complete = _catch_up(ledger, told.transcript, today.since or 0)
        is_unwritten = has_requests and not os.path.exists(told.transcript)
        complete = complete and not (is_unwritten or sums.has_unseen(ledger, today))
        by_model, overhead = sums.by_model(ledger, today)
        used = sum(by_model.values(), Tokens())
        weighed = effective(by_model, weights, overhead.tokens)
        bound = "≥" * (not complete or used.is_lower_bound)
        brief = f"today {bound}{short(weighed)} effective"
        spent = f"today {bound}{short(used.all)} tokens, {bound}{short(weighed)} effective"
        if bound and not weighed:
            spent = brief = f"today {UNKNOWN}"
        elif budget.daily_tokens:
            counted = weighed if budget.counts == "effective" else used.all
            share = f"{bound}{counted / budget.daily_tokens:.0%} of budget"
            spent, brief = f"{spent} ({share})", f"today {share}"
        avoided = f"bytes avoided {UNKNOWN}"
        if ledger.sync():
            avoided = f"{short(sums.tool_bytes(ledger, today).avoided)}B avoided"
        return [spent + SEPARATOR + avoided, spent, brief]

    try:
        return index.consult(work, time.monotonic() + PATIENCE_SECONDS)
    except (OSError, index.Unusable):
        return [f"today {UNKNOWN}: run te doctor", _TROUBLE]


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
