"""The one path of a tool result: decide, save the original, replace, and count it."""

from __future__ import annotations

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base import state
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import size
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import originals, replies, tool_results
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.output import gate
from tokeneconomizer.output.decision import Verdict
from tokeneconomizer.settings.sections import Compression

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

OTHER_HOOK, UNREAD = "other_hook", "unread_command_line"


def intercept(
    call: HookCall,
    result: ToolResult,
    counts: Json,
    send: Callable[[int, str], object] | None,
    in_reach: Callable[[], bool] = lambda: True,
    *,
    after_hooks: bool = False,
    may_save: bool = True,
) -> None:
    """Have `send` put a shorter text in the place of one of the result's parts, if one may.

    `counts` come from `counting.counts`, and are true at each step, so they stand after a fault.
    With no `send`, or where `in_reach` denies it at the last moment, the result is only judged.
    `after_hooks` says that the other hooks have had their turn, so no rewrite can undo theirs.
    """
    if reason := gate.screen(result, enabled=mechanisms.in_force("compression")):
        counts["reason"] = reason
        return
    from tokeneconomizer.output import options

    result, path = tool_results.whole(result), originals.new_path(call.event.transcript)
    verdict = gate.judge(result, options.in_force(call.event.project), path)
    if not may_send(call, counts, verdict, result.tool, after_hooks):
        return
    text = verdict.text or ""
    if result.tool == "Bash" and not result.failed:
        text = text.rstrip()  # as the host trims an output of its own
    sent_bytes = size(result.headed(text) if result.failed else text)
    sent_bytes += result.bytes_beside(verdict.part)
    if send is None or not in_reach():
        counts["reason"] = "out_of_reach"
    elif not result.failed and sent_bytes >= result.host_bytes:  # the user set a lower limit
        counts["reason"] = "no_gain"
    elif verdict.needs_original and not (may_save and originals.can_be_kept(call.event.transcript)):
        counts["reason"] = "no_original"  # nothing is dropped that cannot be read back
    else:
        save_files(verdict, path, result.raw or result.parts[verdict.part].encode(errors="replace"))
        send(verdict.part, text)
        counts.update(sent_bytes=sent_bytes, intercepted=True, reason=verdict.reason)


def may_send(
    call: HookCall, counts: Json, decision: Verdict, tool: str, after_hooks: bool = False
) -> bool:
    """Enter the decision in `counts`, with the reason if its text is not to be sent."""
    if decision.fault:
        call.fault(*decision.fault)
    counts.update(filter=decision.filter, eligible=decision.eligible)
    if decision.text is None:
        counts["reason"] = decision.reason
    elif not after_hooks and (reason := why_stand_down(call, tool)):
        counts["reason"] = reason
    else:
        return True
    return False


def save_files(decision: Verdict, path: str, raw: bytes) -> None:
    """Save what the replacement names: the original at `path`, and a page's whole Markdown."""
    if decision.needs_original:
        originals.save(path, raw)
    if decision.markdown:
        originals.save(decision.markdown[0], decision.markdown[1].encode(errors="replace"))


def other_hooks(call: HookCall, tool: str) -> list[str]:
    """Hooks that we give way to: the last rewrite wins, and theirs may be a redaction."""
    from tokeneconomizer.claude import other_hooks as scan

    if settings.get(Compression).beside_other_hooks:
        return []
    return scan.on_output_of(tool, call.event.project)


def why_stand_down(call: HookCall, tool: str) -> str:
    """The reason to record if there are `other_hooks`, or nothing."""
    from tokeneconomizer.claude.other_hooks import hooks_among

    sources = other_hooks(call, tool)
    return OTHER_HOOK if hooks_among(sources) else UNREAD if sources else ""


def explain_standing_down(call: HookCall, tool: str) -> None:
    """Tell the user, once for each set of other hooks."""
    from tokeneconomizer.claude.other_hooks import obstacle

    sources = other_hooks(call, tool)
    told = state.load("other-hooks").get("told", [])
    state.save("other-hooks", {"told": sorted({*told, *sources})})  # also keeps the note alive
    if set(sources) - set(told):
        call.send(
            replies.notice(
                f"tokeneconomizer: {tool} output is not compressed, because {obstacle(sources)}. "
                "If nothing redacts it, run: te config set compression.beside_other_hooks true"
            )
        )
