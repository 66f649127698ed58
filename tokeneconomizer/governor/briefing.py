"""What the governor tells the model: the summary's guidance, the carry-over, and lean's brief."""

import os

from tokeneconomizer import settings
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import replies
from tokeneconomizer.governor import briefs, carry_over, past_work, state
from tokeneconomizer.settings.sections import Context


def handle(call: HookCall) -> None:
    event, chosen, profile = call.event, settings.get(Context), state.profile_in_force()
    if event.agent or not profile.growth:
        return
    if event.name == "PreCompact":
        if chosen.guide_summary:
            _guide(call)
        return
    if event.source == "compact" and chosen.carry_over and os.path.exists(event.transcript):
        memory = state.load(event.session) or state.Memory()
        work = past_work.read(event.transcript, event.project, memory.origin)
        message = carry_over.after_summary(work, event.transcript)
        call.tell_model("carry_over", "injected", message)
    # A resumed conversation still has it.
    if profile.brief_tokens and chosen.brief and event.source not in ("resume", "fork"):
        call.tell_model("brief", "injected", briefs.FEWER_STEPS)


def _guide(call: HookCall) -> None:
    overhead = call.overhead(briefs.SUMMARY_GUIDANCE)
    call.record("guard", mechanism="summary_guidance", action="injected", overhead=overhead)
    call.send(replies.plain(briefs.SUMMARY_GUIDANCE))
