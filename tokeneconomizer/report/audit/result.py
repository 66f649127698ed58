"""The audit of one period: ranked parts that add up to the effective tokens of `te usage`."""

from itertools import chain, islice
from typing import NamedTuple

from tokeneconomizer.cost import trace
from tokeneconomizer.cost.bill import Bill
from tokeneconomizer.cost.history import History, Progress
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.ingest import Coverage
from tokeneconomizer.report.audit import advice
from tokeneconomizer.report.parts import Part, Parts, whole_numbers
from tokeneconomizer.report.periods import Period
from tokeneconomizer.report.usage import UsageReport


class AgentType(NamedTuple):
    """Whole tokens, so that all types add up to the part for subagents."""

    name: str  # empty where the host did not tell
    first_requests: list[int]
    start: int
    results: int
    output: int

    @property
    def tokens(self) -> int:
        return self.start + self.results + self.output


class Audit:
    def __init__(
        self,
        ledger: Index,
        coverage: Coverage,
        period: Period,
        top: int,
        deadline: float,
        progress: Progress,
        *,
        with_range: bool = False,
    ) -> None:
        self.period, self.top = period, top
        self.usage = UsageReport(ledger, period, coverage, "session")
        chosen = self.usage.selection
        history = History(ledger, chosen, deadline)
        history.refresh(progress)
        self.bill = bill = Bill(ledger, chosen, history, top=top, with_range=with_range)
        self.total, self.requests = bill.total, bill.used.requests
        self.hold, self.replay = bill.tally.hold, bill.outputs
        self.read_all = history.complete
        self.partial = not (history.complete and coverage.complete)
        self.parts = Parts(bill, self.usage.total)
        self.advice = advice.ranked(ledger, self.usage, bill, deadline, progress)
        self.agent_types = self._agent_types()
        self.subagents = next(part for part in self.parts.ranked if part.key == trace.SUBAGENTS)
        # What subagents used that no transcript of theirs shows.
        self.of_unseen_agents = self.subagents.tokens - sum(t.tokens for t in self.agent_types)

    @property
    def known_total(self) -> float | None:
        return self.usage.total.tokens.known(self.total)

    @property
    def is_empty(self) -> bool:
        return not (self.total or self.usage.total.by_model)

    def action(self, part: Part) -> str:
        if part.key == trace.UNKNOWN and not self.read_all:
            return advice.UNREAD
        accounts = (*(line.account for line in part.lines), (part.key, "", ""))
        actions = (advice.action(self.advice, account) for account in accounts)
        return next((each for each in actions if each != advice.NOTHING), advice.NOTHING)

    def _agent_types(self) -> list[AgentType]:
        ranked = sorted(self.bill.agent_types.items(), key=lambda each: (-each[1].whole, each[0]))
        figures = whole_numbers(chain(*((c.start, c.results, c.output) for _, c in ranked)))
        return [AgentType(name, c.first_requests, *islice(figures, 3)) for name, c in ranked]
