"""Comparing two runs case by case, against the noise of one configuration run twice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural
from tokeneconomizer.lab import scoring, stats
from tokeneconomizer.lab.run import StoredRun
from tokeneconomizer.lab.scoring import Row, Scored
from tokeneconomizer.report.document import Paragraph, ReportDocument
from tokeneconomizer.report.table import DataTable

PASSED = "passed"
NO_FLOOR = "noise unknown"
Measure = tuple[str, str]  # variant, name


@dataclass(frozen=True)
class Change:
    """One measure over the cases that both sides have. The difference is second minus first."""

    first: float
    second: float
    difference: stats.Paired


@dataclass(frozen=True)
class Contrast:
    changes: dict[Measure, Change]
    flips: list[str]  # the cases whose verdict changed
    verdicts: int  # the cases that have one on both sides

    def floor(self, measure: Measure) -> float | None:
        return self.changes[measure].difference.noise_floor if measure in self.changes else None


def document(
    first: StoredRun, second: StoredRun, repeat: StoredRun | None = None
) -> ReportDocument:
    """`repeat` is the first run's configuration run again, and gives the noise floor."""
    a, b, notes = _comparable(first, second)
    found = contrast(a.rows(), b.rows())
    if not found.changes:
        raise UserError("the two runs have no case and variant in common")
    shown = ReportDocument({"first": a.provenance(), "second": b.provenance()})
    for scored in (a, b):
        if caveats := scored.run.caveats():
            notes.append(f"{scored.run.folder} is {scoring.DIAGNOSTIC}: {'; '.join(caveats)}.")
    if first.manifest.environment != second.manifest.environment:
        notes.append("The runs were made in different environments, which confounds times.")
    named = Paragraph(f"First:  {first.folder}"), Paragraph(f"Second: {second.folder}")
    if moved := _differences(first, second):
        shown.add(*named, Paragraph(f"What differs: {', '.join(moved)}."))
        noise = _noise_between(first, repeat) if repeat else own_noise(a) or own_noise(b)
        add_difference(shown, found, noise)
    else:
        same = "Both runs have one configuration and build, so this is the noise floor."
        shown.add(*named, Paragraph(same))
        add_noise(shown, found)
    hits = [sum(row.call.hit_deadline for row in scored.rows()) for scored in (a, b)]
    notes.append(f"Calls that hit a deadline: {hits[0]:,} in the first, {hits[1]:,} in the second.")
    shown.add(*map(Paragraph, notes))
    shown.json |= {"deadline_hits": hits, "notes": notes}
    return shown


def _comparable(first: StoredRun, second: StoredRun) -> tuple[Scored, Scored, list[str]]:
    """Both runs under one scorer and one corpus, with notes on what that took."""
    if first.manifest.kind != second.manifest.kind:
        raise UserError(
            f"a {first.manifest.kind} run cannot be compared with a {second.manifest.kind} run"
        )
    if first.folder.samefile(second.folder):
        raise UserError("that is one run twice; name two runs")
    a, b = scoring.latest_or_new(first), scoring.latest_or_new(second)
    same_scorer = a.scoring.scorer == b.scoring.scorer
    if a.scoring.corpus == b.scoring.corpus:
        if same_scorer:
            return a, b, []
        cases = list(second.cases_of(b.scoring.corpus).values())
        note = "The scorers differed, so both runs were rescored with today's."
        return scoring.rescore(first, cases), scoring.rescore(second, cases), [note]
    if not same_scorer:
        raise UserError(
            "both the corpus and the scorer differ between these runs, so a difference could "
            "come from either; make both runs on one corpus"
        )
    newer = second.cases_of(b.scoring.corpus)
    asked = {name: case.input for name, case in first.cases.items()}
    shared = {name: case for name, case in newer.items() if asked.get(name) == case.input}
    kind, sides = scoring.kind_of(first), []
    for scored in (a, b):
        update = {"scores": kind.scores(scored.run, shared), "scorer": kind.fingerprint()}
        sides.append(replace(scored, scoring=scored.scoring.model_copy(update=update)))
    left_out = len(first.cases.keys() | newer.keys()) - len(shared)
    note = (
        "The corpora differed, so both runs were rescored against the second's. "
        f"Left out, as changed or not in both: {plural(left_out, 'case')}."
    )
    return sides[0], sides[1], [note]


def _differences(first: StoredRun, second: StoredRun) -> list[str]:
    old, new = first.manifest.config, second.manifest.config
    moved = [key for key in sorted(old.keys() | new.keys()) if old.get(key) != new.get(key)]
    return moved + ["build"] * (first.builds().keys() != second.builds().keys())


def _noise_between(first: StoredRun, repeat: StoredRun) -> Contrast:
    if moved := _differences(first, repeat):
        raise UserError(
            f"{repeat.folder} is no repeat of the first run: they differ in {', '.join(moved)}"
        )
    a, b, _ = _comparable(first, repeat)
    return contrast(a.rows(), b.rows())


def contrast(first: Sequence[Row], second: Sequence[Row]) -> Contrast:
    before, after = _by_case(first), _by_case(second)
    changes, flips, verdicts = {}, list[str](), 0
    for measure, old in before.items():
        new = after.get(measure, {})
        if shared := [case for case in old if case in new]:
            changes[measure] = Change(
                fmean(old[case] for case in shared),
                fmean(new[case] for case in shared),
                stats.paired(new[case] - old[case] for case in shared),
            )
        if measure[1] == PASSED:
            flips += [f"{case} {measure[0]}".strip() for case in shared if old[case] != new[case]]
            verdicts += len(shared)
    return Contrast(changes, flips, verdicts)


def own_noise(scored: Scored) -> Contrast | None:
    """A run's first pass against its second, if it made two."""
    rows = scored.rows()
    first, second = ([row for row in rows if row.call.slot.repeat == n] for n in (0, 1))
    return contrast(first, second) if second else None


def add_noise(document: ReportDocument, noise: Contrast) -> None:
    table = DataTable(["Noise floor", "n", "First", "Second", "Floor"])
    for measure, change in noise.changes.items():
        figures = (_figure(measure, v) for v in (change.first, change.second, noise.floor(measure)))
        table.add(_name(measure), change.difference.n, *figures)
    document.add(table, _flips(noise, "With nothing changed, the"))
    document.json["noise"] = _noise_json(noise)


def add_difference(document: ReportDocument, found: Contrast, noise: Contrast | None) -> None:
    table = DataTable(["Measure", "n", "First", "Second", "95% interval", "Noise", "Verdict"])
    measures = {}
    for measure, change in found.changes.items():
        difference, floor = change.difference, noise.floor(measure) if noise else None
        verdict = difference.verdict(floor)
        if verdict == stats.SIGNIFICANT and floor is None:
            verdict = NO_FLOOR
        measures[_name(measure)] = {**asdict(change), "noise_floor": floor, "verdict": verdict}
        ends = [_figure(measure, end, "+") for end in (difference.low, difference.high)]
        means = (_figure(measure, mean) for mean in (change.first, change.second))
        interval = " to ".join(filter(None, ends)) or None
        table.add(_name(measure), difference.n, *means, interval, _figure(measure, floor), verdict)
    advice = "No noise floor: run the first configuration again, and pass that run as --noise."
    unchanged = _flips(noise, "With nothing changed, the") if noise else Paragraph(advice)
    document.add(table, _flips(found, "The"), unchanged)
    document.json |= {"measures": measures, "flips": found.flips, "verdicts": found.verdicts}
    document.json["noise"] = noise and _noise_json(noise)


def _noise_json(noise: Contrast) -> dict[str, object]:
    floors = {_name(measure): noise.floor(measure) for measure in noise.changes}
    return {"floors": floors, "flips": noise.flips, "verdicts": noise.verdicts}


def _by_case(rows: Sequence[Row]) -> dict[Measure, dict[str, float]]:
    """Each measure's value for each case, as the mean of its repeats."""
    values: dict[Measure, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for case, call, score in rows:
        measured = dict(score.metrics)
        if score.passed is not None:
            measured = {PASSED: float(score.passed), **measured, "ms": call.seconds * 1000}
        for name, value in measured.items():
            values[call.slot.variant, name][case.id].append(value)
    return {m: {case: fmean(v) for case, v in cases.items()} for m, cases in values.items()}


def _name(measure: Measure) -> str:
    return " ".join(measure).strip()


def _figure(measure: Measure, value: float | None, sign: str = "") -> str | None:
    if value is None:
        return None
    return f"{value:{sign},.{0 if measure[1] == 'ms' or abs(value) >= 100 else 2}f}"


def _flips(found: Contrast, opening: str) -> Paragraph:
    named = ", ".join(found.flips[:8]) + (", ..." if len(found.flips) > 8 else "")
    counts = f"{len(found.flips):,} of {plural(found.verdicts, 'case')}"
    return Paragraph(f"{opening} verdict flipped in {counts}{f': {named}' if named else '.'}")
