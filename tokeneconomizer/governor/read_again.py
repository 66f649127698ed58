"""Records what the model reads again after a compaction.

A text counts once after each compaction: a second look at it would be taken without one too.
This runs at every step, so it imports little.
"""

from tokeneconomizer.base import state as notes
from tokeneconomizer.base.text import size
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import tool_results, tools

_MOST_OF_IT = 0.8  # of a result that only repeats, since a file may have been edited meanwhile


def watch(session: str, marks: list[int]) -> None:
    """From now on. The marks are those of rereads.py, for all that is out of view."""
    notes.save(f"out_of_view.{session}", {"marks": marks})


def handle(call: HookCall) -> None:
    event = call.event
    if event.agent or not (note := notes.load(f"out_of_view.{event.session}")):
        return
    from tokeneconomizer.governor import rereads

    gone, back, others = set(note["marks"]), 0, 0
    for result in tool_results.in_batch(event):
        share = 1.0 if tools.is_recall(result.tool) else rereads.share_back(result.text, gone)
        gone.difference_update(rereads.marks([result.text]) if share else ())
        back += round(share * size(result.text))
        others += share < _MOST_OF_IT
    if back:
        call.record("reread", sent_bytes=back, requests=int(not others))
        watch(event.session, [*gone])
