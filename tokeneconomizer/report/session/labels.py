"""Names for a session's prompts and items. A trace holds no words, so they are looked up."""

from contextlib import suppress

from tokeneconomizer.base.values import text
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.claude.transcript import reader, steps, titles
from tokeneconomizer.cost import trace, tracing
from tokeneconomizer.cost.requests import BilledRequest
from tokeneconomizer.cost.session import Carried
from tokeneconomizer.output.shell import command
from tokeneconomizer.report import projects

_LONGEST = 200
_NAMING_ARGUMENTS = ("skill", "subagent_type")
_FILE_PRINTERS = ("cat", "head", "nl", "sed", "tail")
_ACCOUNT_NAMES = {
    tracing.TYPED: "Your prompt",
    trace.DIGESTS: "What a fold kept",
    trace.SUMMARIES: "What a summary kept",
    trace.RECALLS: "A recall",
}
_NAMES = {
    trace.PREFIX: "Fixed prefix: system prompt, tools",
    trace.THINKING: "Claude's thinking",
    trace.REPLIES: "Claude's reply",
    trace.PROMPTS: "A skill, attached file or notice",
}
_REMARKS = {trace.INPUTS: " (input)", trace.READS: " (again)", trace.LOOPS: " (loop)"}


class Labels:
    """From one reading of the transcript. Paths are given from the `project`."""

    def __init__(self, path: str, carried: list[Carried], project: str) -> None:
        self._project = project
        self._calls: dict[str, list[list[ToolResult]]] = {
            c.message: [] for c in carried if c.message
        }
        self._prompts: dict[tuple[str, float], str] = {}  # by the request that first answered
        said = ""
        with suppress(OSError):  # If it was just deleted, the trace still names each tool.
            for step in reader.forwards(path) if path else ():
                if isinstance(step, steps.Prompt) and not step.mid_turn:
                    said = titles.first_words(step.text) or "(an image)"
                elif isinstance(step, steps.Request):
                    if step.id in self._calls:
                        self._calls[step.id].append(step.calls)
                    if said and step.context:
                        self._prompts[step.id, step.time], said = said, ""

    def prompt(self, first: BilledRequest) -> str:
        """The first words of the prompt that this request began to answer."""
        return self._prompts.get((first.message, first.time), "")

    def item(self, carried: Carried) -> str:
        call = _call(carried, self._calls.get(carried.message, []))
        return projects.without_home(_label(carried, call, self._project))


def _call(carried: Carried, responses: list[list[ToolResult]]) -> ToolResult | None:
    """A gateway may give many responses one id. Their inputs then cannot be told apart."""
    if result := carried.item.result:
        return next((c for calls in responses for c in calls if c.id == result.id), None)
    if carried.item.account[0] != trace.INPUTS or len(responses) != 1:
        return None
    return next(iter(responses[0][carried.place :]), None)


def _label(carried: Carried, call: ToolResult | None, project: str) -> str:
    part, kind, name = account = carried.item.account
    if account in _ACCOUNT_NAMES:
        return _ACCOUNT_NAMES[account]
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
