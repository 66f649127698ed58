"""Gives every prompt its reason, and answers locally where the decision says so."""

from __future__ import annotations

from tokeneconomizer.base import state
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.outcomes import DIRECT_SKIP, REASONS
from tokeneconomizer.base.text import printable
from tokeneconomizer.call import MODEL_MARGIN_SECONDS, HookCall
from tokeneconomizer.claude import front_end, replies
from tokeneconomizer.local.decision import Route
from tokeneconomizer.local.mode import route

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.local.models.results import Reply

_REPEATED_CHARACTERS = 2000  # Claude has the whole prompt in the conversation


def handle(call: HookCall) -> None:
    event = call.event
    decision = route(
        event.prompt,
        machine_sent=event.machine_sent,
        attachments=event.has_attachments,
        front_end=front_end.current(),
    )
    noted = {"mode": decision.mode, "eligible": decision.eligible, "gate": decision.refusal}
    call.prompt_fields.update({key: value for key, value in noted.items() if value is not None})
    if decision.reason is None:
        _answer_locally(call, decision)
    elif decision.reason == "claude_prefix" and not decision.text:
        _ask_claude_instead(call)
    else:
        call.decide(decision.reason)
        if decision.requested:
            _say_why_not(call, REASONS[DIRECT_SKIP][decision.reason])


def _answer_locally(call: HookCall, decision: Route) -> None:
    from tokeneconomizer.local.answer import answer

    # Stays so if the user cancels the hook while a model runs.
    call.prompt_fields.update(requested=decision.requested, overhead={"router_tokens": None})
    try:
        reply = answer(decision.text, call.deadline - MODEL_MARGIN_SECONDS)
    except Fault:
        del call.prompt_fields["overhead"]
        raise
    _book(call, reply)
    if reply.failure:
        call.decide(reply.failure.name)
        if decision.requested:
            _say_why_not(call, str(reply.failure))
        return
    model = reply.decisive.model
    state.save(_note(call), {"prompt": decision.text[:_REPEATED_CHARACTERS], "model": model})
    how = 'Send "claude:" to ask Claude instead.'
    mark = f"[Answered {reply.place} by {model}, not by Claude. {how}]"
    call.send(replies.stop(printable(f"{reply.text}\n\n{mark}", lines=True)))
    call.decide("answered")


def _book(call: HookCall, reply: Reply) -> None:
    known = sum(attempt.tokens or 0 for attempt in reply.attempts)
    call.prompt_fields.update(
        model=reply.decisive.model or None,
        seconds=round(sum(attempt.seconds for attempt in reply.attempts), 3),
        attempts=[attempt.to_json() for attempt in reply.attempts],
        overhead={"router_tokens": known or reply.tokens},
    )
    if known and reply.tokens is None:  # one figure cannot be both a count and unknown
        call.record("overhead", overhead={"router_tokens": None})
    if reply.failure and reply.failure.detail:
        call.prompt_fields["detail"] = reply.failure.detail[:500]


def _ask_claude_instead(call: HookCall) -> None:
    last = state.load(_note(call))
    if not last:
        call.decide("claude_prefix")
        return
    text = f"tokeneconomizer: the user rejects the local model's answer. Answer: {last['prompt']}"
    state.forget(_note(call))
    call.prompt_fields.update(model=last["model"], overhead=call.overhead(text))
    call.send(replies.context(text))
    call.decide("answer_rejected")


def _say_why_not(call: HookCall, why: str) -> None:
    call.send(replies.notice(f"tokeneconomizer: sent to Claude, as {printable(why)}."))


def _note(call: HookCall) -> str:
    return f"route.answered.{call.event.session}"
