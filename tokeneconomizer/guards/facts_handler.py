"""Learns from tool results which launchers work in a repository, and briefs a new session."""

import os

from tokeneconomizer import mechanisms
from tokeneconomizer.base import state
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import tool_results
from tokeneconomizer.guards import facts, launchers
from tokeneconomizer.guards.learning import Learner


def brief(call: HookCall) -> None:
    has_it = call.event.source in ("resume", "fork")
    if has_it or not (call.event.project and mechanisms.in_force("facts")):
        return
    repo = facts.repo_key(call.event.project)
    known = [*filter(facts.is_safe, facts.load().get(repo, []))]
    if os.path.realpath(call.event.project) != repo:
        known = [f for f in known if not launchers.is_relative(f"{f['failed']} {f['works']}")]
    if message := facts.briefing(known):
        call.tell_model("facts", "briefed", message)


def learn(call: HookCall) -> None:
    event = call.event
    is_relevant = event.project and (event.command or event.name == "PostToolBatch")
    if not (is_relevant and mechanisms.in_force("facts")):
        return
    repo, note = facts.repo_key(event.project), f"launchers.{event.session}.{event.agent}"
    memory = state.load(note)
    learner = Learner(memory, event.text("prompt_id"), repo)
    known = facts.load().get(repo, []) if event.command or memory else []
    if event.command:
        for failed, path in learner.files_awaited().items():
            if os.access(path, os.X_OK):  # by someone whom this hook does not see
                learner.mended(failed)
        now_known = learner.ran(known, tool_results.of_bash(event), os.path.realpath(event.cwd))
    else:
        now_known = learner.batch_ended(known, tool_results.in_batch(event))
    if learner.memory() != memory:
        state.save(note, learner.memory())
    if now_known != known:
        facts.store(repo, now_known)
        is_new = any(fact not in known for fact in now_known)
        call.record_action("facts", "learned" if is_new else "dropped")
