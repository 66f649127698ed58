"""Gives back what listings.py cut, and books it. It runs at every step, so it imports little."""

from tokeneconomizer.base import text
from tokeneconomizer.base.values import tables, texts
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import tools
from tokeneconomizer.claude.tool_result import MCP_PREFIX, content_text

FILE_PREFIX = "whole-listing-"


def handle(call: HookCall) -> None:
    loaded, called = [], []
    for each in tables(call.event.fields.get("tool_calls")):
        name, response = each.get("tool_name"), each.get("tool_response")
        if name == tools.SEARCH:
            loaded += [block.get("tool_name") for block in tables(response)]
        elif str(name).startswith(MCP_PREFIX):
            called.append(name)
        elif name != "Write" and FILE_PREFIX in str(each.get("tool_input")):
            read = text.estimated_tokens(content_text(response))
            call.record_action("listings", "restored", overhead={"optimizer_tokens": read})
    if loaded or called:
        _give_instructions(call, texts(loaded), texts(called))


def _give_instructions(call: HookCall, loaded: list[str], called: list[str]) -> None:
    """With each loading, since a compaction or a rewind may have taken an earlier copy away."""
    from tokeneconomizer.claude import settings_files
    from tokeneconomizer.claude.transcript.prefix import SERVER, of_tool
    from tokeneconomizer.governor import state

    with state.changing(call.event.session) as known:
        unasked = (t for t in called if known.shortened.get(state.listing_key(*of_tool(t))))
        for server in dict.fromkeys(of_tool(tool).name for tool in (*loaded, *unasked)):
            if whole := settings_files.text(known.instructions.get(server, "")):
                call.tell_model("listings", "restored", f"An MCP server's instructions:\n{whole}")
                # It is in use, so a later listing has it whole.
                known.shortened = known.shortened | {state.listing_key(SERVER, server): False}
