"""The figures of one session."""

from collections import defaultdict
from typing import Any

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural
from tokeneconomizer.cost.history import History, Progress
from tokeneconomizer.cost.session import SessionCost
from tokeneconomizer.ledger import sums, weights
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.report.receipt import Receipt
from tokeneconomizer.report.session import labels
from tokeneconomizer.report.usage import UsageLine, UsageReport

VERSION = 1
_EVERYTHING = sums.Selection(all_sessions=True)
_MATCHES_SHOWN = 5


def choose(ledger: Index, wanted: str | None, running: str = "") -> str | None:
    """By its id or the start of that; else the `running` one, or else the latest, if any."""
    known = sums.latest_sessions(ledger)
    if wanted is None:
        return running if running in known else next(iter(known), None)
    if wanted in known:
        return wanted
    start = wanted.strip().lower()
    matches = [session for session in known if start and session.lower().startswith(start)]
    if not matches:
        raise UserError(f"no session's id starts with '{wanted}'. See te usage --by session")
    if len(matches) > 1:
        listed = "".join(f"\n  {session}" for session in matches[:_MATCHES_SHOWN])
        count = plural(len(matches), "session")
        raise UserError(f"'{wanted}' fits {count}. Give more of the id. The latest:{listed}")
    return matches[0]


class SessionReport:
    """`usage` is by session, for all history."""

    def __init__(
        self,
        ledger: Index,
        usage: UsageReport,
        session: str,
        *,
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
        named = labels.of(self.cost.path, costliest, self.project)
        self.items = list(zip(named, costliest, strict=True))
        agents: defaultdict[str, UsageLine] = defaultdict(lambda: UsageLine(usage.weights, None))
        for (agent, model), tokens in sums.subagents(ledger, session):
            agents[agent].by_model[model] += tokens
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
            **_figures(self.total),
            **weights.to_json(self.usage.weights, self.total.by_model),
            "context": [
                {
                    "request": place + 1,
                    "time": zone.at(request.time).isoformat(timespec="seconds"),
                    "model": request.model,
                    "tokens": request.context,
                    "prompt": place in cost.prompts,
                    "compaction": place in cost.compactions,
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
                    **_figures(line),
                }
                for agent, line in self.subagents.items()
            ],
            "receipt": self.receipt.to_json(),
        }


def _figures(line: UsageLine) -> dict[str, Any]:
    return {
        "effective": line.tokens.known(round(line.effective, 2)),
        "lower_bound": line.is_lower_bound,
        "requests": line.tokens.requests,
    }
