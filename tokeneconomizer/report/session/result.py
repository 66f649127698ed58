"""The figures of one session, and names for the items in its context."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from tokeneconomizer.base.values import text
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.claude.transcript import find, reader, steps
from tokeneconomizer.cost import trace, tracing
from tokeneconomizer.cost.history import History, Progress
from tokeneconomizer.cost.session import Carried, SessionCost
from tokeneconomizer.ledger import sums, weights
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.schema import PING
from tokeneconomizer.output.shell import command
from tokeneconomizer.report.receipt import Receipt
from tokeneconomizer.report.usage import UsageLine, UsageReport

VERSION = 1
_EVERYTHING = sums.Selection(all_sessions=True)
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


def choose(ledger: Index, wanted: str | None, running: str) -> str | None:
    """The session whose id starts with `wanted`; else the `running` one, or else the latest."""
    known = sums.latest_sessions(ledger, _EVERYTHING)
    if wanted is None:
        return running if running in known else next(iter(known), None)
    return wanted if wanted in known else find.by_start(wanted, known, "session")


class SessionReport:
    """`usage` is by session, for all history."""

    def __init__(
        self,
        ledger: Index,
        usage: UsageReport,
        session: str,
        top: int,
        deadline: float,
        progress: Progress,
    ) -> None:
        self.id, self.usage, self.top, self.total = session, usage, top, usage.lines[session]
        self.project, self.plugin = self.total.details["project"], self.total.details["plugin"]
        history = History(ledger, _EVERYTHING, deadline, only={session})
        history.refresh(progress)
        self.cost = SessionCost(ledger, _EVERYTHING, session, history, usage.weights)
        self.receipt = Receipt(ledger, _EVERYTHING, usage.weights, session)
        self.read_in_time = history.complete
        self.partial = not (history.complete and usage.coverage.complete and self.receipt.complete)
        costliest = self.cost.carried[:top]
        named = _item_labels(self.cost.path, costliest, self.project)
        self.items = list(zip(named, costliest, strict=True))
        self.pings = UsageLine(usage.weights)
        agents: defaultdict[str, UsageLine] = defaultdict(lambda: UsageLine(usage.weights))
        for (agent, source, *tariff), tokens in sums.of_session(ledger, session):
            if source == PING:
                self.pings.add(tariff, tokens)
            elif agent:
                agents[agent].add(tariff, tokens)
        self.subagents = dict(sorted(agents.items(), key=lambda each: -each[1].effective))

    def started_after(self, agent: str) -> int:
        """The number of the main agent's last request before the subagent's first."""
        return self.cost.made_by(self.cost.subagent_starts[agent])

    def to_json(self) -> dict[str, Any]:
        cost, zone = self.cost, self.usage.period.zone
        return {
            "version": VERSION,
            "session": self.id,
            "project": self.project,
            "plugin": self.plugin,
            "partial": self.partial,
            "transcript": cost.path or None,
            **self.total.summary(),
            **weights.to_json(self.usage.weights, self.total.by_model),
            "context": [
                {
                    "request": place + 1,
                    "time": zone.at(request.time).isoformat(timespec="seconds"),
                    "model": request.model,
                    "tokens": request.context,
                    "prompt": place in cost.prompts,
                    "compaction": place in cost.compactions,
                    "method": cost.compactions.get(place),
                    "recalls": cost.recalls[place],
                    "pings": len(request.pings),
                    "cache_miss": request.cause if request.rewritten else None,
                    "rewritten": request.rewritten,
                }
                for place, request in enumerate(cost.requests)
            ],
            "items": [
                {
                    "name": name,
                    "part": each.item.account[0],
                    "after_request": each.joined,
                    "tokens": round(each.item.tokens),
                    "times_sent": each.requests,
                    "effective": round(each.cost),
                    "estimate": True,
                }
                for name, each in self.items
            ],
            "subagents": [
                {
                    "agent": agent,
                    "models": sorted(line.by_model),
                    "after_request": self.started_after(agent),
                    **line.summary(),
                }
                for agent, line in self.subagents.items()
            ],
            "pings": self.pings.summary(),
            "receipt": self.receipt.to_json(),
        }


def _item_labels(path: str, carried: list[Carried], project: str) -> list[str]:
    """A trace holds no arguments, so they come from the transcript. Paths are from `project`."""
    calls: dict[str, list[list[ToolResult]]] = {c.message: [] for c in carried if c.message}
    with suppress(OSError):  # If it was just deleted, the trace still names each tool.
        for step in reader.forwards(path) if calls else ():
            if isinstance(step, steps.Request) and step.id in calls:
                calls[step.id].append(step.calls)
    return [_label(each, _call(each, calls.get(each.message, [])), project) for each in carried]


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
