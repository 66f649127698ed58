"""Records what the model reads again after a compaction.

A text counts once after each compaction: a second look at it would be taken without one too.
This runs at every step, so it imports little.
"""

from tokeneconomizer.base import state as notes
from tokeneconomizer.base.text import size
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import tool_results, tools

_MOST_OF_IT = 0.8  # of a result that only repeats, since a file may have been edited meanwhile

# A model that finds its place again also looks at other parts of the files that it had read. That
# counts until it does anything else, and up to this size, past which it is reading on.
_FINDING_BYTES = 24_000


def watch(session: str, marks: list[int], *, is_fresh: bool = False) -> None:
    """The marks are those of rereads.py, for all that is out of view, if `is_fresh` since now."""
    notes.save(f"out_of_view.{session}", {"marks": marks, "room": _FINDING_BYTES * is_fresh})


def handle(call: HookCall) -> None:
    name = f"out_of_view.{call.event.session}"
    if call.event.agent or not (note := notes.load(name)):
        return
    from tokeneconomizer.governor import rereads

    gone, room, back, others = set(note["marks"]), note["room"], 0, 0
    for result in tool_results.in_batch(call.event):
        sent = size(result.text)
        is_finding = sent <= room and not result.is_edit and rereads.file_marks(result) & gone
        is_whole = is_finding or tools.is_recall(result.tool)
        texts = rereads.texts_of(result)
        share = 1.0 if is_whole else max(rereads.share_back(text, gone) for text in texts)
        gone.difference_update(rereads.marks(texts) if share else ())
        room, back = max(room - sent, 0), back + round(share * sent)
        others += share < _MOST_OF_IT
    if back:
        call.record("reread", sent_bytes=back, requests=int(not others))
    if back or note["room"]:
        notes.save(name, {"marks": [*gone], "room": 0 if others else room})
