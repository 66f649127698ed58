"""Replaces a web page in an MCP tool's result, and records that result."""

from __future__ import annotations

from tokeneconomizer import settings
from tokeneconomizer.base import state, text
from tokeneconomizer.hook import interception, originals
from tokeneconomizer.host import mcp_results, replies, tool_results
from tokeneconomizer.settings.sections.compression import Compression
from tokeneconomizer.web import source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.hook.call import Call


def handle(call: Call) -> None:
    event = call.event
    if not (event.tool.startswith(mcp_results.PREFIX) and event.tool_use_id):
        return
    origin = source.of_arguments(event.tool_input)
    if origin is None or not settings.get(Compression).enabled:
        return
    result = mcp_results.McpResult(event, interception.MAX_OUTPUT_BYTES)
    texts = [tool_results.content_text([block]) for block in result.blocks]
    pages = [at for at, each in enumerate(texts) if source.may_be_html(each)]
    if len(pages) != 1:
        return

    from tokeneconomizer.compress import gate

    raw_bytes, host_bytes = sum(map(text.size, texts)), result.host_bytes()
    raw, path = texts[pages[0]].encode(errors="replace"), originals.new_path(event.transcript)
    other_bytes = raw_bytes - len(raw)
    counts = interception.unchanged(raw_bytes, host_bytes, "fault", event.tool_input)
    state.first_time(interception.recorded_note(event.tool_use_id))
    record = call.record("tool_output", tool=event.tool, tool_use_id=event.tool_use_id, **counts)

    decision = gate.decide_page(
        origin, texts[pages[0]], host_bytes - other_bytes, is_cut=result.is_cut, original_path=path
    )
    if interception.may_send(call, record, decision, event.tool) and decision.text:
        interception.save_files(decision, path, raw)
        result.blocks[pages[0]] = {**result.blocks[pages[0]], "text": decision.text}
        call.send(replies.tool_output(result.blocks))
        sent_bytes = text.size(decision.text) + other_bytes
        record.update(sent_bytes=sent_bytes, intercepted=True, reason=decision.reason)
    elif record["reason"] == "other_hook":
        interception.explain_standing_down(call, event.tool)
