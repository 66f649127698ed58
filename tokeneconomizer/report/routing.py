"""What became of the prompts: the routing rate, and the reasons for every miss."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache, partial

from tokeneconomizer.base.outcomes import DIRECT, OUTCOME_OF, REASONS, REFUSALS
from tokeneconomizer.base.text import plural
from tokeneconomizer.ledger import index, reader, sums
from tokeneconomizer.ledger.records import Record
from tokeneconomizer.report import periods
from tokeneconomizer.report.document import Paragraph, ReportDocument
from tokeneconomizer.report.projects import chosen_project, project_names, repository
from tokeneconomizer.report.table import UNKNOWN, DataTable, Rate

UNROUTABLE = ("acknowledgement", "slash_command", "injected")
UNEXPLAINED = "unexplained"
LAST_DAYS_SHOWN = 14
PROJECTS_SHOWN = 10


@dataclass
class PromptCounts:
    reasons: Counter[str] = field(default_factory=Counter)
    refusals: Counter[str] = field(default_factory=Counter)  # what the gate said, in any mode
    unexplained: Counter[str] = field(default_factory=Counter)  # by outcome and reason
    eligible: int = 0
    deadline_hits: int = 0

    def add(self, record: Record) -> None:
        outcome, reason = record.get("outcome"), record.get("reason")
        is_known = OUTCOME_OF.get(reason) == outcome
        self.reasons[reason if is_known else UNEXPLAINED] += 1
        if not is_known:
            self.unexplained[f"{outcome or 'no outcome'} / {reason or 'no reason'}"] += 1
        self.eligible += record.get("eligible") is True
        if record.get("eligible") is False:
            self.refusals[str(record.get("gate", UNEXPLAINED))] += 1
        attempts = record.get("attempts")
        self.deadline_hits += isinstance(attempts, list) and any(map(_hit_deadline, attempts))

    @property
    def prompts(self) -> int:
        return self.reasons.total()

    @property
    def routable(self) -> int:
        return self.prompts - sum(self.reasons[reason] for reason in UNROUTABLE)

    @property
    def answered(self) -> int:
        return sum(self.reasons[reason] for reason in REASONS[DIRECT])

    @property
    def judged(self) -> int:
        return self.eligible + self.refusals.total()

    def rates(self) -> dict[str, Rate]:
        return {
            "answered_of_all": Rate(self.answered, self.prompts),
            "answered_of_routable": Rate(self.answered, self.routable),
            "rejected_of_answered": Rate(self.reasons["answer_rejected"], self.answered),
            "hard_would_try_of_judged": Rate(self.eligible, self.judged),
        }

    def to_json(self) -> dict[str, object]:
        return {
            "prompts": self.prompts,
            "routable": self.routable,
            "answered": self.answered,
            "rejected": self.reasons["answer_rejected"],
            "hard_would_try": self.eligible,
            "deadline_hits": self.deadline_hits,
            "rates": {name: rate.to_json() for name, rate in self.rates().items()},
            "reasons": dict(self.reasons.most_common()),
            "hard_would_refuse": dict(self.refusals.most_common()),
        }


_RATE_LABELS = {
    "answered_of_all": "Answered locally, of all prompts",
    "answered_of_routable": "Answered locally, of routable prompts",
    "rejected_of_answered": "Rejected with claude:, of answers",
    "hard_would_try_of_judged": "Hard would try, of prompts judged",
}


class RoutingReport:
    def __init__(self, period: periods.Period) -> None:
        self.period, self.total = period, PromptCounts()
        self.days: defaultdict[str, PromptCounts] = defaultdict(PromptCounts)
        self.projects: defaultdict[str, PromptCounts] = defaultdict(PromptCounts)
        records = reader.read(["prompt"], period.since, period.until, real_sessions=True)
        in_git = index.consult(sums.folders_in_git)
        project_of = cache(lambda folder: repository(folder, in_git))
        wanted = period.project and index.consult(partial(chosen_project, wanted=period.project))
        for record in records:
            if wanted and project_of(record.project) != wanted:
                continue
            day = periods.label("day", record.ts, period.zone)
            for tally in (self.total, self.days[day], self.projects[project_of(record.project)]):
                tally.add(record)
        self.left_out, self.unreadable = records.left_out, records.damaged + records.newer

    def to_json(self) -> dict[str, object]:
        return {
            **self.period.to_json(),
            **self.total.to_json(),
            "outcomes": {
                outcome: sum(self.total.reasons[reason] for reason in reasons)
                for outcome, reasons in REASONS.items()
            },
            "by_day": {day: tally.to_json() for day, tally in self.days.items()},
            "by_project": {project: tally.to_json() for project, tally in self.projects.items()},
            "unexplained": dict(self.total.unexplained),
            "left_out": self.left_out,
            "unreadable": self.unreadable,
        }

    def document(self) -> ReportDocument:
        shown = ReportDocument(self.to_json())
        shown.add(Paragraph(f"Routing, {self.period}", wrap=False))
        if not self.total.prompts:
            shown.say("No prompts were recorded. `te doctor` shows whether the hooks run.")
        else:
            days = list(self.days.items())[-LAST_DAYS_SHOWN:]
            busiest = sorted(self.projects.items(), key=lambda item: -item[1].prompts)
            labels = project_names(self.projects)
            projects = [(labels[name] or UNKNOWN, n) for name, n in busiest[:PROJECTS_SHOWN]]
            tables = [self._rates(), self._reasons(), self._refusals()]
            tables += [_breakdown("Day", days), _breakdown("Project", projects)]
            shown.parts += [(table,) for table in tables if table.rows]
        shown.add(*map(Paragraph, self._notes()))
        return shown

    def _rates(self) -> DataTable:
        table = DataTable(["", "Prompts", "Rate"])
        for name, rate in self.total.rates().items():
            table.add(_RATE_LABELS[name], int(rate.part), rate)
        return table

    def _reasons(self) -> DataTable:
        table = DataTable(["Outcome", "Reason", "Prompts", "Meaning"])
        for outcome, meanings in REASONS.items():
            for reason, count in self.total.reasons.most_common():
                if reason in meanings:
                    table.add(outcome, reason, count, meanings[reason])
        for pair, count in self.total.unexplained.most_common():
            table.add(UNEXPLAINED, pair, count, "this release does not know that pair")
        return table

    def _refusals(self) -> DataTable:
        table = DataTable(["Refusal", "Prompts", "Meaning"])
        for reason, count in self.total.refusals.most_common():
            table.add(reason, count, REFUSALS.get(reason, "this release does not know it"))
        return table

    def _notes(self) -> list[str]:
        total, notes = self.total, []
        if total.prompts:
            notes.append(
                "Routable prompts are all but acknowledgements, slash commands and injected text. "
                "A local answer is not a measured saving, and a try may still end with Claude."
            )
        counted = (
            (total.routable - total.judged, "Not judged (mode off, claude: or a fault): {}."),
            (total.deadline_hits, "Hit a deadline: {}."),
            (self.left_out, "Left out, as from no real session: {}."),
        )
        notes += [note.format(plural(count, "prompt")) for count, note in counted if count > 0]
        if self.unreadable:
            notes.append(f"Unreadable in the ledger: {plural(self.unreadable, 'record')}.")
        if len(self.days) > LAST_DAYS_SHOWN or len(self.projects) > PROJECTS_SHOWN:
            notes.append(
                f"Shown are the last {LAST_DAYS_SHOWN} days and the {PROJECTS_SHOWN} busiest "
                "projects; --json has them all."
            )
        return notes


def _hit_deadline(attempt: object) -> bool:
    return isinstance(attempt, dict) and attempt.get("hit_deadline") is True


def _breakdown(heading: str, tallies: list[tuple[str, PromptCounts]]) -> DataTable:
    table = DataTable([heading, "All", "Routable", "Local", "Why the rest went to Claude"])
    for name, tally in tallies:
        skipped = (*UNROUTABLE, *REASONS[DIRECT])
        misses = [f"{r}:{n:,}" for r, n in tally.reasons.most_common() if r not in skipped]
        table.add(name, tally.prompts, tally.routable, tally.answered, " ".join(misses))
    return table
