"""Which report a trial's folder gets."""

from tokeneconomizer.lab import scoring
from tokeneconomizer.lab.ab import report, scenarios
from tokeneconomizer.lab.run import Run
from tokeneconomizer.report.document import Document


def of_run(run: Run, noise: Run | None = None) -> Document:
    report.design_of(run)
    return of_scored(report.from_raw(run), noise) if run.finished else report.unfinished(run)


def of_scored(scored: scoring.Scored, noise: Run | None = None) -> Document:
    if report.design_of(scored.run).scenarios:
        return scenarios.report(scored, {})
    return report.build(scored, noise)
