from tokeneconomizer.bench.ab import reports, score
from tokeneconomizer.bench.kinds import Kind, Report
from tokeneconomizer.bench.scoring import Scored


def _report(scored: Scored) -> Report:
    document = reports.of_scored(scored)
    return Report(document.text(), document.json)


kind = Kind(
    score=score.score,
    scorer_modules=tuple(
        f"tokeneconomizer.bench.ab.{name}" for name in ("score", "evidence", "session")
    ),
    report=_report,
)
