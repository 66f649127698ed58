"""What takes the main conversation's place: a digest alone, or a model's summary and a digest.

hooks/compaction.js asks before and after the host's part of each compaction. Without `isReady`
in the first reply, it calls off a compaction that the plugin asked for.
"""

from tokeneconomizer import mechanisms
from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.values import table
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import live, models, parts
from tokeneconomizer.claude.parts import Part
from tokeneconomizer.claude.tool_result import MCP_PREFIX, ToolResult
from tokeneconomizer.claude.transcript import history
from tokeneconomizer.governor import (
    compaction,
    digest,
    digest_budget,
    digest_format,
    read_again,
    recall,
    rereads,
    state,
)
from tokeneconomizer.governor.digest_format import SKILL, Entry
from tokeneconomizer.governor.timing import FOLD, SUMMARY


def offer_recall(call: HookCall) -> None:
    """From the first request on, so that the model knows the tool at once after a fold."""
    with state.changing(call.event.session) as known:
        is_wanted = any(map(mechanisms.in_force, ("compaction", "carry_over")))
        if is_wanted and not known.offers_recall and _costs_no_cache(call, known):
            known.offers_recall = True
            overhead = call.overhead(jsonlite.dumps(recall.TOOL))
            call.record_action("compaction", "offered_recall", overhead=overhead)
        if known.offers_recall:
            call.send({"tool": recall.TOOL})


def _costs_no_cache(call: HookCall, known: state.GovernorState) -> bool:
    """Without tool search a late tool changes the prefix, so it waits for the first fold."""
    if known.has_tool_search or not call.fetch("context").count("context"):
        return True
    return compaction.is_due(call, known)


def offer_recall_again(call: HookCall) -> None:
    """At a resume or a fork. By the prompt, the host has told the model that the tool is gone."""
    known = state.load(call.event.session) or state.of_parent(call.event.count("started"))
    if known and known.offers_recall:
        call.send({"tool": recall.TOOL})


def begin(call: HookCall) -> None:
    """A compaction cannot be called off once the host has done its part, so a draft comes first.

    It has all the user's words, and stands if `end` fails. The mod puts a summary in its place.
    """
    event = call.event
    with state.changing(event.session) as known:
        asked, known.asked = known.asked if event.text("method") else {}, {}
    reply: dict[str, object] = {"isReady": bool(asked)}
    if asked.get("method") == FOLD or mechanisms.in_force("carry_over"):
        said = (part for part in _conversation(call) if not isinstance(part, ToolResult))
        kept = digest_budget.fit(digest.entries(said))
        place = "" if asked.get("method") == FOLD else event.text("summary_place")
        reply["text"] = _written(call, kept, place)
    if asked:
        with state.changing(event.session) as known:
            known.asked = asked | {"cause": state.PLUGIN}
    call.send(reply)


def end(call: HookCall) -> None:
    """Now it is known which messages stay in view, and whether a model wrote a summary."""
    event = call.event
    conversation, summary = _conversation(call), parts.without_opening(event.text("summary"))
    with state.changing(event.session) as known:
        is_for_a_fold = known.compacted.get("method") == FOLD
        if summary and is_for_a_fold:
            known.compacted["method"] = SUMMARY
            if event.fields.get("paid"):  # else the host had one ready
                call.fault("fold_not_answered", "a model was asked for a summary in a fold's place")
                known.hindrance = state.UNANSWERED
        calls = [part for part in conversation if isinstance(part, ToolResult)]
        state.add_folded_marks(known, rereads.marks_of(calls))
        read_again.watch(event.session, state.folded_marks(known), is_fresh=True)
        if known.compacted:
            unsent = live.unsent_bytes(table(event.fields.get("conversation")))
            rate = models.named(known.progress.model).bytes_per_token
            known.compacted["unsent"] = round(unsent / rate)
    if not summary or is_for_a_fold or mechanisms.in_force("carry_over"):
        kept = digest_budget.fit(digest.entries(conversation), behind_summary=bool(summary))
        call.send({"text": _written(call, kept, summary), "skills": _whole_skills(kept)})
        if summary:
            overhead = call.overhead(_written(call, kept))
            call.record_action("carry_over", "injected", overhead=overhead)


def _conversation(call: HookCall) -> list[Part]:
    told = table(call.event.fields.get("conversation"))
    found = live.read(told)
    # Only an MCP server words its errors freely.
    calls = (p for p in found if isinstance(p, ToolResult) and p.tool.startswith(MCP_PREFIX))
    refused = {each.id for each in calls if parts.refusal_words(each)}
    if own_errors := refused and history.own_errors(call.event.transcript, refused):
        return live.read(told, own_errors)
    return found


def _written(call: HookCall, kept: list[Entry], summary: str = "") -> str:
    event = call.event
    repeats = "kept" not in table(event.fields.get("conversation"))
    return digest_format.write(kept, event.session, event.text("recall_tool"), summary, repeats)


def _whole_skills(kept: list[Entry]) -> list[str]:
    """The host's own copy of these can be left out."""
    whole = (entry for entry in kept if entry.kind == SKILL and not digest_format.is_cut(entry))
    return [entry.attribute("name") for entry in whole]
