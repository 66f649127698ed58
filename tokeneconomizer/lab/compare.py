"""Comparing two runs case by case, against the noise of one configuration run twice."""

from dataclasses import replace

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural
from tokeneconomizer.lab import contrasts, kinds, scoring
from tokeneconomizer.lab.contrasts import Contrast, contrast, own_noise
from tokeneconomizer.lab.run import StoredRun
from tokeneconomizer.lab.scoring import Scored
from tokeneconomizer.report.document import Paragraph, ReportDocument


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
    if moved := _moved(first, second):
        shown.add(*named, Paragraph(f"What differs: {', '.join(moved)}."))
        noise = _noise_between(first, repeat) if repeat else own_noise(a) or own_noise(b)
        contrasts.add_difference(shown, found, noise)
    else:
        same = "Both runs have one configuration and build, so this is the noise floor."
        shown.add(*named, Paragraph(same))
        contrasts.add_noise(shown, found)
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
    a, b = kinds.scored(first), kinds.scored(second)
    same_scorer = a.scoring.scorer == b.scoring.scorer
    if a.scoring.corpus == b.scoring.corpus:
        if same_scorer:
            return a, b, []
        cases = list(second.cases_of(b.scoring.corpus).values())
        note = "The scorers differed, so both runs were rescored with today's."
        return kinds.rescore(first, cases), kinds.rescore(second, cases), [note]
    if not same_scorer:
        raise UserError(
            "both the corpus and the scorer differ between these runs, so a difference could "
            "come from either; make both runs on one corpus"
        )
    newer = second.cases_of(b.scoring.corpus)
    shared = {n for n, case in first.cases.items() if n in newer and newer[n].input == case.input}
    kind, sides = kinds.find(first.manifest.kind), []
    for scored in (a, b):
        calls = [(slot, call) for slot, call in scored.run.counted().items() if slot.case in shared]
        scores = [(slot, kind.score(scored.run, call, newer[slot.case])) for slot, call in calls]
        update = {"scores": scores, "scorer": kind.scorer.fingerprint()}
        sides.append(replace(scored, scoring=scored.scoring.model_copy(update=update)))
    left_out = len(first.cases.keys() | newer.keys()) - len(shared)
    note = (
        "The corpora differed, so both runs were rescored against the second's. "
        f"Left out, as changed or not in both: {plural(left_out, 'case')}."
    )
    return sides[0], sides[1], [note]


def _moved(first: StoredRun, second: StoredRun) -> list[str]:
    old, new = first.manifest.config, second.manifest.config
    moved = [key for key in sorted(old.keys() | new.keys()) if old.get(key) != new.get(key)]
    return moved + ["build"] * (first.builds().keys() != second.builds().keys())


def _noise_between(first: StoredRun, repeat: StoredRun) -> Contrast:
    if moved := _moved(first, repeat):
        raise UserError(
            f"{repeat.folder} is no repeat of the first run: they differ in {', '.join(moved)}"
        )
    a, b, _ = _comparable(first, repeat)
    return contrast(a.rows(), b.rows())
