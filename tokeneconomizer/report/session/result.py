"""The figures of one session: its parts, its prompts, its items and its subagents."""

from collections import defaultdict
from typing import Any

from tokeneconomizer.claude.transcript import find
from tokeneconomizer.cost.bill import Bill
from tokeneconomizer.cost.history import History, Progress
from tokeneconomizer.cost.prompts import PromptCost
from tokeneconomizer.cost.session import SessionCost
from tokeneconomizer.ledger import sums, weights
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.schema import PING
from tokeneconomizer.report import usage_data
from tokeneconomizer.report.parts import Parts
from tokeneconomizer.report.receipt import Receipt
from tokeneconomizer.report.session.labels import Labels
from tokeneconomizer.report.usage import UsageLine, UsageReport

VERSION = 1


def choose(ledger: Index, among: sums.Selection, wanted: str | None, running: str) -> str | None:
    """The session whose id starts with `wanted`; else the `running` one, or else the latest."""
    known = sums.latest_sessions(ledger, among)
    if wanted is None:
        return running if running in known else next(iter(known), None)
    return wanted if wanted in known else find.by_start(wanted, known, "session")


class SessionReport:
    """`usage` is by session, and of this one alone."""

    def __init__(
        self, ledger: Index, usage: UsageReport, top: int, deadline: float, progress: Progress
    ) -> None:
        usage.describe(ledger)
        [(self.id, self.total)], chosen = usage.lines.items(), usage.selection
        self.usage, self.top, self.pings = usage, top, usage.pings
        self.project, self.plugin = self.total.details["project"], self.total.details["plugin"]
        history = History(ledger, chosen, deadline, only={self.id})
        history.refresh(progress)
        self.cost = SessionCost(ledger, chosen, self.id, history, usage.weights)
        self.parts = Parts(Bill(ledger, chosen, history), self.total)
        self.receipt = Receipt(ledger, chosen, usage.weights)
        self.read_in_time = history.complete
        self.partial = not (history.complete and usage.coverage.complete and self.receipt.complete)
        costliest = self.cost.carried[:top]
        labels = Labels(self.cost.path, costliest, self.project)
        self.items = [(labels.item(each), each) for each in costliest]
        prompts, self.besides_prompts = self.cost.by_prompt()
        self.prompts = [(labels.prompt(each.first), each) for each in prompts if each.first]
        # The plugin's own calls to a local model belong to no request.
        overhead = weights.effective({}, usage.weights, self.total.overhead.tokens)
        self.besides_prompts.effective += overhead
        self.besides_prompts.weighted += overhead
        agents: defaultdict[str, UsageLine] = defaultdict(lambda: UsageLine(usage.weights))
        for (agent, source, *tariff), tokens in sums.usage(
            ledger, chosen, "agent", "source", *sums.TARIFF
        ):
            if agent and source != PING:
                agents[agent].add(tariff, tokens)
        self.subagents = dict(sorted(agents.items(), key=lambda each: -each[1].weighted))

    def started_after(self, agent: str) -> int:
        """The number of the main agent's last request before the subagent's first."""
        return self.cost.made_by(self.cost.subagent_starts[agent])

    def to_json(self) -> dict[str, Any]:
        cost, zone = self.cost, self.usage.period.zone
        return {
            "version": VERSION,
            "session": self.id,
            "project": self.project,
            "title": self.total.details["title"] or None,
            "plugin": self.plugin,
            "partial": self.partial,
            "transcript": cost.path or None,
            **self.total.summary(),
            **weights.to_json(self.usage.weights, self.total.by_model),
            "model_weights": weights.model_weights(self.total.by_tariff),
            "hosts_estimate": usage_data.hosts_estimate(self.usage),
            "parts": [
                self.parts.to_json(each) for each in (*self.parts.ranked, self.parts.remainder)
            ],
            "prompts": [
                {"words": words or None, "request": each.place + 1, **_prompt_figures(each)}
                for words, each in self.prompts
            ],
            "besides_prompts": _prompt_figures(self.besides_prompts),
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


def _prompt_figures(cost: PromptCost) -> dict[str, Any]:
    return {
        "requests": cost.requests,
        "agents": cost.agents,
        "cache_misses": cost.misses,
        "effective": round(cost.effective, 2),
        "in_agents": round(cost.in_agents, 2),
        "weighted": round(cost.weighted, 2),
    }
