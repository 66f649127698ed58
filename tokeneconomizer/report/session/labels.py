"""Names for a context's items. A trace holds no argument, so they come from the transcript."""

from contextlib import suppress

from tokeneconomizer.base.values import text
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.claude.transcript import reader, steps
from tokeneconomizer.cost import trace, tracing
from tokeneconomizer.cost.session import Carried
from tokeneconomizer.output.shell import command

_LONGEST = 200
_NAMING_ARGUMENTS = ("skill", "subagent_type")
_FILE_PRINTERS = ("cat", "head", "nl", "sed", "tail")
_NAMES = {
    trace.PREFIX: "Fixed prefix: system prompt, tools",
    trace.THINKING: "Claude's thinking",
    trace.REPLIES: "Claude's reply",
    trace.COMPACTIONS: "What a compaction kept",
    trace.PROMPTS: "A skill, attached file or notice",
}
_REMARKS = {trace.INPUTS: " (input)", trace.READS: " (again)", trace.LOOPS: " (loop)"}


def of(path: str, carried: list[Carried], project: str) -> list[str]:
    """One for each item. Paths are given from the `project`'s folder."""
    calls: dict[str, list[list[ToolResult]]] = {c.message: [] for c in carried if c.message}
    with suppress(OSError):  # deleted just now: the trace still names each tool
        for step in reader.forwards(path) if calls else ():
            if isinstance(step, steps.Request) and step.id in calls:
                calls[step.id].append(step.calls)
    return [_label(each, _call(each, calls.get(each.message, [])), project) for each in carried]


def _call(carried: Carried, responses: list[list[ToolResult]]) -> ToolResult | None:
    """A gateway may give many responses one id. An input is then not to be told from another."""
    if result := carried.item.result:
        return next((c for calls in responses for c in calls if c.id == result.id), None)
    if carried.item.account[0] != trace.INPUTS or len(responses) != 1:
        return None
    return next(iter(responses[0][carried.place :]), None)


def _label(carried: Carried, call: ToolResult | None, project: str) -> str:
    part, kind, name = account = carried.item.account
    if account == tracing.TYPED:
        return "Your prompt"
    if part in _NAMES:
        return _NAMES[part]
    if call:
        name = f"{call.tool} {_subject(call)}".strip()
    elif kind == trace.COMMAND:
        name = f"Bash {name}"
    for slash in "/\\" if project else "":
        name = name.replace(f" {project}{slash}", " ")
    if len(name) > _LONGEST:
        name = f"{name[:_LONGEST]}…"
    return (name or "A tool's result") + _REMARKS.get(part, "")


def _subject(call: ToolResult) -> str:
    """A file, a page, or a command's programs. Other arguments might hold a secret."""
    if call.command:
        line = command.parse(call.command)
        run = (first for first, *_ in line.real or line.pipelines if first.program != "for")
        return ", ".join(dict.fromkeys(map(_program, run)))
    if url := text(call.arguments.get("url")):
        return url.partition("?")[0].partition("#")[0].rpartition("@")[2].split("://")[-1]
    if folder := text(call.arguments.get("path")):
        return f"in {folder}"
    named = (text(call.arguments.get(name)) for name in _NAMING_ARGUMENTS)
    return call.file or next(filter(None, named), "")


def _program(simple: command.Simple) -> str:
    file = simple.operands[-1:] if simple.program in _FILE_PRINTERS else []
    return " ".join([simple.name, *file])
