"""Learns from Bash results which launchers work in a repository, and briefs a new session."""

from tokeneconomizer import settings
from tokeneconomizer.base import state
from tokeneconomizer.guard import facts
from tokeneconomizer.hook import injection
from tokeneconomizer.hook.call import Call
from tokeneconomizer.host import tool_results
from tokeneconomizer.settings.sections.facts import Facts


def handle(call: Call) -> None:
    if not (call.event.project and settings.get(Facts).enabled):
        return
    if call.event.name != "SessionStart":
        if call.event.command:
            _learn(call)
    elif call.event.source not in ("resume", "fork"):  # those still hold their briefing
        _brief(call)


def _brief(call: Call) -> None:
    if message := facts.briefing(facts.load().get(facts.repo_key(call.event.project), [])):
        injection.tell_model(call, "facts", "briefed", message)


def _learn(call: Call) -> None:
    event = call.event
    result = tool_results.of_bash(event)
    if result.obstacle == "unfinished":
        return
    repo, note = facts.repo_key(event.project), f"facts.{event.session}.{event.agent}"
    known, unanswered = facts.load().get(repo, []), state.load(note)
    now_known, waiting = facts.observe(
        known, unanswered, result.command, result.output, succeeded=not result.failed
    )
    if waiting != unanswered:
        state.save(note, waiting)
    if now_known != known:
        facts.store(repo, now_known)
        is_new = any(fact not in known for fact in now_known)
        call.record("guard", mechanism="facts", action="learned" if is_new else "dropped")
