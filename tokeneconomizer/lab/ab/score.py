"""One run's figures, from its kept bytes."""

from collections import Counter
from collections.abc import Iterable

from pydantic import BaseModel

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base.outcomes import DIRECT
from tokeneconomizer.base.values import tables
from tokeneconomizer.claude.transcript.counts import NAMES
from tokeneconomizer.lab import driver
from tokeneconomizer.lab.ab import attempt, evidence
from tokeneconomizer.lab.ab.arms import TRIED
from tokeneconomizer.lab.run import StoredRun
from tokeneconomizer.lab.runformat import CorpusCase, Score, StoredCall
from tokeneconomizer.ledger import tokens
from tokeneconomizer.ledger.records import Record
from tokeneconomizer.ledger.weights import ByModel, Tariff, effective, mean
from tokeneconomizer.settings.sections import Weights


class TariffCounts(BaseModel):
    """The tokens of a run's requests that had one price."""

    model: str
    premium: str
    size: int
    counts: dict[str, int]


class Figures(BaseModel):
    """`counts` are a lower bound unless the usage is known and the run came to its end."""

    counts: dict[str, int]
    usage_known: bool
    unseen: bool = False  # the model answered, but the host left no transcript
    overhead: dict[str, int | None]
    turns: int
    tool_calls: int
    repeated_failures: int
    denied_calls: int
    left_out: list[str]
    models: list[str]
    versions: list[str]
    first_cache_read: int | None
    plugin_started: bool
    plugin_left_traces: bool
    stood_down: bool
    faults: dict[str, int]
    cache_read_by_model: dict[str, int] = {}
    by_tariff: list[TariffCounts] = []
    placeholders: int = 0  # responses that were never given their final output count
    compactions: int = 0
    folds: int = 0
    recalls: int = 0
    rewritten_calls: int = 0
    fired: dict[str, int] = {}  # by mechanism

    @property
    def reads(self) -> ByModel:
        """The cache reads by model. An older score has no split, so all go to the main model."""
        main = self.models[0] if len(self.models) == 1 else ""
        whole = {main: self.counts["cache_read"]} if self.answered else {}
        split = self.cache_read_by_model or whole
        return {model: tokens.Tokens(cache_read=count) for model, count in split.items()}

    @property
    def summaries(self) -> int:
        return self.compactions - self.folds

    @property
    def answered(self) -> bool:
        return self.turns > 0 or self.unseen

    @property
    def known(self) -> bool:
        separate = [self.overhead.get(name, 0) for name in tokens.SEPARATE_OVERHEAD]
        return self.usage_known and None not in separate

    def effective_by_tariff(self) -> dict[Tariff, float]:
        weights = settings.get(Weights)
        return {
            (each.model, each.premium, each.size): effective(
                {each.model: tokens.Tokens(**each.counts)}, weights
            )
            for each in self.by_tariff
        }

    def at_least(self) -> float:
        """Effective tokens, with what is unknown left out."""
        overhead = {name: count or 0 for name, count in self.overhead.items()}
        weights = mean(settings.get(Weights), self.reads)
        return tokens.effective(tokens.Tokens(**self.counts), weights, overhead)


def figures(found: evidence.Evidence, expected: list[str], stdout: bytes = b"") -> Figures:
    session, results = found.session, driver.results_in(stdout)
    denials = (denial for each in results for denial in tables(each.get("permission_denials")))
    answered_locally = any(record.get("outcome") == DIRECT for record in found.of_kind("prompt"))
    return Figures(
        counts=_counts(session.tokens),
        usage_known=session.usage_known or (answered_locally and not session.turns),
        unseen=any(each.get("modelUsage") for each in results) and not session.turns,
        overhead=found.overhead(),
        turns=session.turns,
        tool_calls=len(session.calls),
        repeated_failures=session.repeated_failures(),
        denied_calls=len({str(denial) for denial in denials}),
        left_out=session.left_out(expected),
        models=sorted(session.models),
        versions=sorted(session.versions),
        first_cache_read=session.first_cache_read,
        plugin_started=bool(found.of_kind("session")),
        plugin_left_traces=bool(found.records) or session.hooked,
        stood_down=any(r.get("reason") == "other_hook" for r in found.of_kind("tool_output")),
        faults=found.faults(),
        cache_read_by_model={model: n.cache_read for model, n in session.by_model.items()},
        by_tariff=[
            TariffCounts(model=model, premium=premium, size=size, counts=_counts(used))
            for (model, premium, size), used in session.by_tariff.items()
            if used.all
        ],
        placeholders=session.tokens.placeholders,
        compactions=session.compactions,
        folds=session.folds,
        recalls=session.recalls,
        rewritten_calls=session.rewritten_calls,
        fired=fired(found.records),
    )


def _counts(used: tokens.Tokens) -> dict[str, int]:
    return {name: getattr(used, name) for name in NAMES}


def figures_of(run: StoredRun, call: StoredCall) -> Figures:
    expected = run.cases[call.slot.case].expected["commands"]
    stdout = run.raw(call.outputs["stdout"]) if "stdout" in call.outputs else b""
    return figures(evidence.of_call(run, call), expected, stdout)


def score(run: StoredRun, call: StoredCall, case: CorpusCase) -> Score:
    found = figures_of(run, call)
    metrics: dict[str, float] = {}
    if not found.unseen:
        metrics |= {"turns": found.turns, "tool_calls": found.tool_calls}
    if found.usage_known and not call.failure:
        metrics |= found.counts
    verdict = attempt.passed(call) if case.input["check"] else None
    return Score(passed=verdict, metrics=metrics, details=found.model_dump())


def fired(records: Iterable[Record]) -> dict[str, int]:
    """How often each mechanism acted, by a run's ledger. Trims leave no record."""
    acted = Counter(mechanisms.acting_in(record.get) for record in records)
    return {name: acted[each] for name, each in TRIED.items() if acted[each]}
