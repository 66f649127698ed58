"""Records what a receipt has to know of a session and no transcript tells. It decides nothing."""

from tokeneconomizer.base.values import number, table
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import live, window
from tokeneconomizer.claude.parts import Summary
from tokeneconomizer.claude.transcript import counts
from tokeneconomizer.governor import read_again, state
from tokeneconomizer.ledger.schema import AT_SUMMARY


def record_window(call: HookCall) -> None:
    """After a response. By then the host knows its window, and the mod has put a lowered one back.

    The host takes a while to tell it, so it is asked only at first, for another model, and after a
    compaction, which a new setting may have caused.
    """
    model = call.event.text("model").partition("[")[0][:100]
    with state.changing(call.event.session) as known:
        progress = known.progress
        if progress.window.get("model") == model and not known.compacted:
            return
        last, progress.window = progress.window, {"model": model}
        said = table(call.fetch("breakdown").fields.get("breakdown"))
        tokens, source = (
            counts.count(said.get("autoCompactThreshold")),
            said.get("autocompactSource"),
        )
        if tokens and source == window.UNTIL_REFUSED:
            tokens += window.MARGIN
        if tokens or said.get("isAutoCompactEnabled") is False:
            progress.window |= {"tokens": tokens, "reason": str(source)[:40]}
            if progress.window != last:
                call.record("window", **progress.window)


def record_continuation(call: HookCall) -> None:
    """At a prompt that may not follow the last response, as after a rewind, a resume or a fork."""
    context = call.event.count("context")
    with state.changing(call.event.session) as known:
        is_next = context == known.progress.sent if context else known.compacted or not known.base
    if is_next:
        return
    # What was read again may have gone with a rewind. A /branch has another mark than its parent.
    parent = state.current(known.parent) if known.parent else known
    if marks := state.folded_marks(known) or state.folded_marks(parent):
        read_again.watch(call.event.session, marks, is_fresh=not context)
    fields = {"parent": known.parent} if known.parent else {}
    if not context:
        told = table(call.fetch("conversation").fields.get("conversation"))
        if any(isinstance(part, Summary) for part in live.read(told)):
            fields["reason"] = AT_SUMMARY
    call.record("continuation", tokens=context, **fields)


def record_summary(call: HookCall) -> None:
    """After the host has tried to compact the main conversation, unless a fold answered it."""
    fields = call.event.fields
    used = {name: n for name, n in counts.read(fields.get("usage")).items() if n is not None}
    call.record(
        "summary",
        cause=state.PLUGIN if fields.get("is_ours") else state.HOST,
        used=used,
        **{name: number(fields.get(name)) for name in ("since", "at", "share")},
    )
