"""What the governor tells the model: the summary's guidance, the carry-over, and lean's brief."""

import os

from tokeneconomizer import settings
from tokeneconomizer.context import briefs, carry_over
from tokeneconomizer.hook import governed, injection, past_work
from tokeneconomizer.hook.call import Call
from tokeneconomizer.host import replies
from tokeneconomizer.settings.sections.context import Context


def handle(call: Call) -> None:
    event, chosen, profile = call.event, settings.get(Context), governed.profile_in_force()
    if event.agent or not profile.growth:
        return
    if event.name == "PreCompact":
        if chosen.guide_summary:
            _guide(call)
        return
    if event.source == "compact" and chosen.carry_over and os.path.exists(event.transcript):
        memory = governed.load(event.session) or governed.Memory()
        work = past_work.read(event.transcript, event.project, memory.origin)
        message = carry_over.after_summary(work, event.transcript)
        injection.tell_model(call, "carry_over", "injected", message)
    # A resumed conversation still has it.
    if profile.brief_tokens and chosen.brief and event.source not in ("resume", "fork"):
        injection.tell_model(call, "brief", "injected", briefs.FEWER_STEPS)


def _guide(call: Call) -> None:
    overhead = injection.overhead(call, briefs.SUMMARY_GUIDANCE)
    call.record("guard", mechanism="summary_guidance", action="injected", overhead=overhead)
    call.send(replies.plain(briefs.SUMMARY_GUIDANCE))
