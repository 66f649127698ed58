"""Running recorded command output through the gate, with no model and no host."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import orjson
from pydantic import BaseModel, Field, ValidationError

from tokeneconomizer.base import files
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import size
from tokeneconomizer.claude import limits
from tokeneconomizer.lab import fingerprints
from tokeneconomizer.output import select
from tokeneconomizer.output.decision import Verdict
from tokeneconomizer.output.options import ORIGINAL_PATH, compress
from tokeneconomizer.output.terminal import without_escapes
from tokeneconomizer.report.document import Listing, Paragraph, ReportDocument
from tokeneconomizer.report.table import DataTable, Rate

BUILT_IN = Path(__file__).with_suffix(".jsonl")
MAX_CORPUS_BYTES = 100_000_000


class RecordedCall(BaseModel):
    id: str = Field(min_length=1)
    command: str
    output: str
    exit_code: int = 0
    must_keep: list[str] = Field(default_factory=list)  # what a reader needs in order to act
    verbatim: bool = False  # the output must pass unchanged
    captured: bool = True  # false where it was written from the tool's documented format


@dataclass(frozen=True)
class SimulatedCall:
    scenario: RecordedCall
    decision: Verdict
    lost: list[str]

    @property
    def altered(self) -> bool:
        return self.scenario.verbatim and self.decision.text is not None

    def to_json(self) -> dict[str, object]:
        scenario, decision = self.scenario, self.decision
        return {
            "id": scenario.id,
            "captured": scenario.captured,
            "filter": decision.filter,
            "reason": decision.reason,
            "raw_bytes": size(scenario.output),
            "host_bytes": decision.host_bytes,
            "sent_bytes": decision.sent_bytes,
            "facts": len(scenario.must_keep),
            "facts_lost": self.lost,
            "verbatim_altered": self.altered,
        }


class Totals:
    def __init__(self, outcomes: Sequence[SimulatedCall]) -> None:
        decisions = [outcome.decision for outcome in outcomes]
        self.scenarios = len(outcomes)
        self.eligible = sum(decision.eligible for decision in decisions)
        self.intercepted = sum(decision.text is not None for decision in decisions)
        self.host_bytes = sum(decision.host_bytes for decision in decisions)
        self.sent_bytes = sum(decision.sent_bytes for decision in decisions)
        self.bytes_avoided = self.host_bytes - self.sent_bytes
        self.facts = sum(len(outcome.scenario.must_keep) for outcome in outcomes)
        self.facts_lost = sum(len(outcome.lost) for outcome in outcomes)
        self.verbatim = sum(outcome.scenario.verbatim for outcome in outcomes)
        self.verbatim_altered = sum(outcome.altered for outcome in outcomes)
        self.share_avoided = Rate(self.bytes_avoided, self.host_bytes, self.scenarios)


def load(path: Path = BUILT_IN) -> list[RecordedCall]:
    """A corpus: one JSON object a line."""
    scenarios: dict[str, RecordedCall] = {}
    for number, line in enumerate(files.read_user_text(path, MAX_CORPUS_BYTES).split("\n"), 1):
        if line.strip():
            scenario = _scenario(line, f"{path}, line {number}")
            if scenarios.setdefault(scenario.id, scenario) is not scenario:
                raise UserError(f"{path}, line {number}: the id {scenario.id} is used twice")
    if not scenarios:
        raise UserError(f"{path} holds no scenario; write one JSON object a line")
    return list(scenarios.values())


def simulate(scenario: RecordedCall) -> SimulatedCall:
    output, status = scenario.output, scenario.exit_code
    decision = compress(scenario.command, output, status)
    if decision.text is None:
        return SimulatedCall(scenario, decision, [])
    # The host may cut either form. A fact is lost if the filter dropped it, or if the model
    # would have seen it and now does not.
    before, after = (
        limits.as_sent(text, status, ORIGINAL_PATH) for text in (output, decision.text)
    )
    before = without_escapes(before)
    lost = [
        fact
        for fact in scenario.must_keep
        if fact not in decision.text or (fact in before and fact not in after)
    ]
    return SimulatedCall(scenario, decision, lost)


def _scenario(line: str, where: str) -> RecordedCall:
    try:
        fields = orjson.loads(line)
        if not isinstance(fields, dict):
            raise UserError(f"{where}: not a JSON object; write one object a line")
        scenario = RecordedCall.model_validate(
            {key.strip().lower(): v for key, v in fields.items()}
        )
    except orjson.JSONDecodeError as error:
        raise UserError(f"{where}: not JSON ({error.msg}); write one object a line") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"{where}: {first['loc'][0]}: {first['msg'].lower()}") from None
    shown = without_escapes(scenario.output)
    # A page's fact may be what its markup says, as `1/2` is of a formula.
    for fact in [] if select.is_html(shown) else scenario.must_keep:
        if fact not in shown and fact not in scenario.output:
            raise UserError(f"{where}: must_keep has {fact!r}, which is not in the output")
    return scenario


def document(outcomes: list[SimulatedCall], totals: Totals) -> ReportDocument:
    shown = ReportDocument(
        {
            "corpus": fingerprints.of_value([each.scenario.model_dump() for each in outcomes]),
            "build": fingerprints.build(),
            "scenarios": [outcome.to_json() for outcome in outcomes],
            "total": vars(totals) | {"share_avoided": totals.share_avoided.to_json()},
        }
    )
    table = DataTable(["Scenario", "Filter", "Input", "Output", "Savings", "Facts kept"])
    for outcome in outcomes:
        scenario, decision = outcome.scenario, outcome.decision
        facts = len(scenario.must_keep)
        table.add(
            scenario.id + ("" if scenario.captured else "*"),
            decision.filter or "-",
            decision.host_bytes,
            decision.sent_bytes,
            f"{1 - decision.sent_bytes / decision.host_bytes:.1%}",
            f"{facts - len(outcome.lost)}/{facts}",
        )
    shown.add(table)
    summary = [
        f"Eligible       {totals.eligible:,} of {totals.scenarios:,} (a filter was tried)",
        f"Intercepted    {totals.intercepted:,} of {totals.scenarios:,} (the output was replaced)",
        f"Bytes avoided  {totals.bytes_avoided:,} of {totals.host_bytes:,}: {totals.share_avoided}",
        f"Facts kept     {totals.facts - totals.facts_lost:,} of {totals.facts:,}",
        f"Verbatim       {totals.verbatim - totals.verbatim_altered:,} of {totals.verbatim:,} "
        "unchanged",
    ]
    shown.add(Listing(summary))
    notes = [
        Paragraph(
            "Input is the bytes that Claude Code would send, after its own cuts. Output is what it "
            "sends with the plugin, notes included. Bytes avoided are not tokens saved on a task."
        )
    ]
    if not all(outcome.scenario.captured for outcome in outcomes):
        notes.append(Paragraph("* Written from the tool's documented format, not captured."))
    for outcome in outcomes:
        problems = [f"lost {fact!r}" for fact in outcome.lost] + ["was altered"] * outcome.altered
        notes += [
            Paragraph(f"{outcome.scenario.id} {p}", wrap=False, style="red") for p in problems
        ]
    shown.add(*notes)
    return shown
