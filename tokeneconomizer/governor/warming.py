"""Pings, and the cache's lifetime. hooks/cache.js keeps the time, and pings.py has the limits."""

import time

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import number
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import choices, models, rate_limits, window
from tokeneconomizer.claude.transcript import counts, latest
from tokeneconomizer.governor import pings, state
from tokeneconomizer.governor.in_host import host_setup
from tokeneconomizer.ledger import habits, index, schema
from tokeneconomizer.settings.sections import Cache

_LEAST_SECONDS_LEFT = 3  # for a ping to reach the API in time
_NEARLY_USED_PERCENT = 90
# Of the context. A ping that read less, or had that much more plain input, has missed the cache.
_LEAST_SHARE_READ, _MOST_SHARE_PLAIN = 0.5, 0.05
_PATIENCE_SECONDS = 2
_ANSWERED = ("", "empty-reply")  # one token is seldom a text


def tell_interval(call: HookCall) -> None:
    call.send({"pingSeconds": pings.EVERY_SECONDS})


def before_ping(call: HookCall) -> None:
    """A loop's cache is about to expire. With no reply, no more is asked in this pause."""
    event = call.event
    left = _seconds(call, "read_at") + counts.SHORT_TTL - _seconds(call, "now")
    is_short = event.text("lifetime") == "5m"
    if not (is_short and left >= _LEAST_SECONDS_LEFT and mechanisms.in_force("keep_warm")):
        return
    known = state.current(event.session)
    if known.is_paused or event.fields.get("has_moved_on") or _is_near_a_limit(call):
        return
    if event.count("pings") < _most(call) and not _would_pay_for_the_tail(call, known):
        call.record_action("keep_warm", "pinged")
        # The host would retry, and a ping that comes too late writes the whole context.
        call.send({"timeoutMs": round(left * 1000)})


def after_ping(call: HookCall) -> None:
    event, used = call.event, counts.read(call.event.fields.get("usage"))
    if counts.context(used):
        branch, model = latest.branch(event.transcript), event.text("model").partition("[")[0]
        used["premium"] = counts.premium(event.fields.get("usage"))
        call.record("usage", source=schema.PING, model=model[:100], branch=branch, **used)
    if event.text("reason") not in _ANSWERED:
        call.fault("ping_failed", event.text("error") or event.text("reason"))
    elif _has_missed(used, event.count("context"), event.count("plain")):
        call.record_action("keep_warm", "missed")
    else:
        if not event.agent:
            with state.changing(event.session) as known:
                known.warm_until = _seconds(call, "now") + counts.SHORT_TTL
        call.send({"isWarm": True})


def _has_missed(used: Json, context: int, usual_plain: int) -> bool:
    read, plain = used["cache_read"] or 0, (used["input"] or 0) - usual_plain
    return read < _LEAST_SHARE_READ * context or plain > _MOST_SHARE_PLAIN * context


def _would_pay_for_the_tail(call: HookCall, known: state.GovernorState) -> bool:
    """During a call, a ping reads the last result only where the mod can change its request."""
    if call.event.count("tail") <= _MOST_SHARE_PLAIN * call.event.count("context"):
        return False
    host = host_setup(call)
    is_unheard = known.hindrance == state.UNHEARD
    return is_unheard or bool(window.other_provider(host.layers, host.environment))


def _seconds(call: HookCall, field: str) -> float:
    return (number(call.event.fields.get(field)) or 0) / 1000


def _is_near_a_limit(call: HookCall) -> bool:
    now = _seconds(call, "now")
    readings = rate_limits.from_mod(call.event.fields.get("windows"), now)
    return any(r.is_current(now) and r.percent_used >= _NEARLY_USED_PERCENT for r in readings)


def _most(call: HookCall) -> int:
    event, away = call.event, 0  # nobody comes back to an agent that has ended
    is_busy = bool(event.fields.get("is_busy"))
    if not (is_busy or event.agent):
        read_weight = models.named(event.text("model")).cache_read
        away = pings.while_away(_pauses(event.session), read_weight)
    return pings.most(event.count("context"), is_busy=is_busy, while_away=away)


def _pauses(session: str) -> list[float]:
    return index.if_at_hand(lambda ledger: habits.pauses(ledger, session), _PATIENCE_SECONDS) or []


def choose_lifetime(call: HookCall) -> None:
    """Once for a conversation, since a change can lose the cache."""
    with state.changing(call.event.session) as known:
        if not call.event.count("context"):
            is_chosen = mechanisms.in_force("lifetime")
            known.lifetime = settings.get(Cache).lifetime if is_chosen else ""
        host = host_setup(call) if known.lifetime else None
        if host and not choices.of_lifetime(host.layers, host.environment):
            known.progress.lifetime = known.lifetime
            call.send({"lifetime": known.lifetime})


def record_lifetime(call: HookCall) -> None:
    """After the first response, whose limits tell a subscription, and so the host's own choice."""
    with state.changing(call.event.session) as known:
        chosen, known.progress.lifetime = known.progress.lifetime, ""
    if not chosen:
        return
    readings = rate_limits.from_mod(call.fetch("limits").fields.get("limits"), time.time())
    is_subscription = any(each.kind in rate_limits.SECONDS for each in readings)
    if is_subscription == (chosen == "5m"):
        call.record_action("lifetime", "shortened" if is_subscription else "lengthened")
