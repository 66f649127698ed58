"""What takes the main conversation's place: a digest alone, or a model's summary and a digest.

hooks/compaction.js asks before and after the host's part of each compaction. Where a reply lacks
`isReady`, it calls off a compaction that the plugin asked for, and leaves any other as it is.
"""

from tokeneconomizer import mechanisms
from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.values import tables
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import live, parts
from tokeneconomizer.claude.parts import Part
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.governor import digest, digest_budget, digest_format, recall, rereads, state
from tokeneconomizer.governor.digest_format import SKILL, Entry
from tokeneconomizer.governor.timing import FOLD, SUMMARY


def offer_recall(call: HookCall) -> None:
    """From the first request on, so that the model knows the tool at once after a fold."""
    with state.changing(call.event.session) as known:
        if not known.offers_recall and any(map(mechanisms.in_force, ("compaction", "carry_over"))):
            known.offers_recall = True
            overhead = call.overhead(jsonlite.dumps(recall.TOOL))
            call.record_action("compaction", "offered_recall", overhead=overhead)
        if known.offers_recall:
            call.send({"tool": recall.TOOL})


def note_own_error(call: HookCall) -> None:
    """Only now can it be seen that the tool ran, and that the user did not refuse it."""
    with state.changing(call.event.session) as known:
        known.own_errors = [*known.own_errors, call.event.tool_use_id]


def begin(call: HookCall) -> None:
    """Before the plugin's own, a draft with all the user's words shows that a digest can be made.

    The host takes it for the summary, and it stays if the row cannot be given the final text.
    """
    event = call.event
    with state.changing(event.session) as known:
        if not (event.text("method") and known.asked):
            known.asked = {}
            return
        said = (part for part in _conversation(call) if not isinstance(part, ToolResult))
        kept = digest_budget.fit(digest.entries(said))
        known.asked["cause"] = state.PLUGIN
    call.send({"isReady": True, "text": _written(call, kept)})


def end(call: HookCall) -> None:
    """Now it is known which messages stay in view, and whether a model wrote a summary."""
    event = call.event
    conversation, summary = _conversation(call), event.text("summary")
    if opening := parts.SUMMARY_OPENING.match(summary):
        summary = summary[opening.end() :]
    reply: dict[str, object] = {"isReady": True}
    if not summary or mechanisms.in_force("carry_over"):
        entries = digest.entries(conversation)
        kept = digest_budget.fit(entries, behind_summary=bool(summary))
        reply |= {"text": _written(call, kept, summary), "skills": _whole_skills(kept)}
        if summary:
            overhead = call.overhead(_written(call, kept))
            call.record_action("carry_over", "injected", overhead=overhead)
    with state.changing(event.session) as known:
        if summary and known.compacted.get("cause") == state.PLUGIN and event.fields.get("paid"):
            call.fault("fold_not_answered", "a model was asked for a summary in a fold's place")
            known.hindrance = state.UNANSWERED
        if known.compacted:
            known.compacted["method"] = SUMMARY if summary else FOLD
        results = (part.text for part in conversation if isinstance(part, ToolResult))
        state.add_folded_marks(known, rereads.marks(results))
    call.send(reply)


def _conversation(call: HookCall) -> list[Part]:
    told, known = call.event.fields, state.load(call.event.session)
    rows, api, kept = tables(told.get("rows")), tables(told.get("api")), set(told.get("kept", ()))
    return live.read(rows, api, kept, known.own_errors if known else ())


def _written(call: HookCall, kept: list[Entry], summary: str = "") -> str:
    return digest_format.write(kept, call.event.session, call.event.text("recall_tool"), summary)


def _whole_skills(kept: list[Entry]) -> list[str]:
    """The host's own copy of these can be left out."""
    whole = (entry for entry in kept if entry.kind == SKILL and not digest_format.is_cut(entry))
    return [entry.label.split('"')[1] for entry in whole]
