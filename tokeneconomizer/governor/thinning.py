"""Leaves out nine line numbers in ten from what Read returns."""

import re

from tokeneconomizer import mechanisms
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import models

# The first line keeps its number. Every line keeps its tab, so its indentation is not in doubt.
_SPARE_NUMBER = re.compile(r"(?<=\n)\d*[1-9](?=\t)")
_NUMBERED = re.compile(r"\d+\t")


def thin(result: str) -> str:
    return _SPARE_NUMBER.sub("", result) if _NUMBERED.match(result) else result


def plan(call: HookCall) -> None:
    if mechanisms.in_force("thin_numbers"):
        call.send({"thins": True})


def handle(call: HookCall) -> None:
    model, result = models.named(call.event.text("model")), call.event.text("text")
    # A result that passes again after a compaction has no number left to spare.
    spared = len(result) - len(thinner := thin(result))
    if spared and model.edits_thin_reads and mechanisms.in_force("thin_numbers"):
        call.record_action("thin_numbers", "thinned", tokens=round(spared / model.bytes_per_token))
        call.send({"text": thinner})
