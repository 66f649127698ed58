"""Whether one tool result is replaced, and the counts that its ledger record holds."""

from __future__ import annotations

from tokeneconomizer import settings
from tokeneconomizer.base import state
from tokeneconomizer.hook import originals
from tokeneconomizer.host import replies
from tokeneconomizer.settings.sections.compression import Compression

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.base.jsonlite import Json
    from tokeneconomizer.compress.decision import Decision
    from tokeneconomizer.hook.call import Call

MAX_OUTPUT_BYTES = 20_000_000


def unchanged(raw_bytes: int | None, host_bytes: int, reason: str, tool_input: Json) -> Json:
    readback = originals.is_read_by(tool_input)
    return {
        "raw_bytes": raw_bytes,
        "host_bytes": host_bytes,
        "sent_bytes": host_bytes,
        "filter": None,
        "reason": "readback" if readback else reason,
        "eligible": False,
        "intercepted": False,
        "readback": readback,
    }


def attempt(
    call: Call,
    counts: Json,
    command: str,
    output: str,
    exit_code: int,
    original_path: str,
    raw: bytes | None = None,
) -> Decision | None:
    """The decision, if its text may be sent. Otherwise `counts` is given the reason."""
    from tokeneconomizer.compress import gate

    if counts["readback"]:
        return None
    if not settings.get(Compression).enabled:
        counts["reason"] = "switched_off"
        return None
    decision = gate.decide(
        command, output, exit_code, original_path=original_path, project=call.event.project, raw=raw
    )
    return decision if may_send(call, counts, decision, "Bash") else None


def may_send(call: Call, counts: Json, decision: Decision, tool: str) -> bool:
    """Enter the decision in `counts`, with the reason if its text is not to be sent."""
    if decision.fault:
        call.fault(*decision.fault)
    counts.update(filter=decision.filter, eligible=decision.eligible)
    if decision.text is None:
        counts["reason"] = decision.reason
    elif other_hooks(call, tool):
        counts["reason"] = "other_hook"
    else:
        return True
    return False


def save_files(decision: Decision, path: str, raw: bytes) -> None:
    """Save what the replacement names: the original at `path`, and a page's whole Markdown."""
    if decision.needs_original:
        originals.save(path, raw)
    if decision.markdown:
        originals.save(decision.markdown[0], decision.markdown[1].encode(errors="replace"))


def recorded_note(tool_use_id: str) -> str:
    """The note that tells PostToolBatch that a result has its record already."""
    return f"recorded.{tool_use_id}"


def other_hooks(call: Call, tool: str) -> list[str]:
    """Hooks that we give way to: the last rewrite wins, and theirs may be a redaction."""
    from tokeneconomizer.host import configured

    if settings.get(Compression).beside_other_hooks:
        return []
    return configured.other_output_hooks(tool, call.event.project)


def explain_standing_down(call: Call, tool: str) -> None:
    """Tell the user, once for each set of other hooks."""
    sources = other_hooks(call, tool)
    told = state.load("other-hooks").get("told", [])
    state.save("other-hooks", {"told": sorted({*told, *sources})})  # also keeps the note alive
    if set(sources) - set(told):
        call.send(
            replies.notice(
                f"tokeneconomizer: {tool} output is not compressed, because another hook runs on "
                f"it ({', '.join(sources)}) and may be redacting it. If it does not, run: "
                "te config set compression.beside_other_hooks true"
            )
        )
