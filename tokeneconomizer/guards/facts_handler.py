"""Learns from tool results which launchers work in a repository, and briefs a new session."""

import os

from tokeneconomizer import mechanisms
from tokeneconomizer.base import state
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import tool_results
from tokeneconomizer.guards import facts, harmless, launchers
from tokeneconomizer.guards.learning import Learner
from tokeneconomizer.output.shell.command import parse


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
    batch = tool_results.in_batch(event)
    ran = [tool_results.of_bash(event)] if event.command else tool_results.answered_in_batch(event)
    if not (event.project and (ran or batch) and mechanisms.in_force("facts")):
        return
    repo, note = facts.repo_key(event.project), f"launchers.{event.session}.{event.agent}"
    memory = state.load(note)
    learner = Learner(memory, event.text("prompt_id"), repo)
    now_known = known = facts.load().get(repo, []) if ran or memory else []
    for at, result in enumerate(ran):
        for failed, path in learner.files_awaited().items():
            if os.access(path, os.X_OK):  # by someone whom this hook does not see
                learner.mended(failed)
        # The host tells the folder after the last command, so a later `cd` leaves it in doubt.
        is_in_doubt = any(_moves(later.command) for later in ran[at + 1 :])
        now_known = learner.ran(
            now_known, result, "" if is_in_doubt else os.path.realpath(event.cwd)
        )
    if batch:
        now_known = learner.batch_ended(now_known, batch)
    if learner.memory() != memory:
        state.save(note, learner.memory())
    if now_known != known:
        facts.store(repo, now_known)
        is_new = any(fact not in known for fact in now_known)
        call.record_action("facts", "learned" if is_new else "dropped")


def _moves(command: str) -> bool:
    return any(simple.program in harmless.MOVING for simple in parse(command).commands)
