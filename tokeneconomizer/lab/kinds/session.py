from tokeneconomizer.lab.kinds import Report, RunKind
from tokeneconomizer.lab.session import report, score

kind = RunKind(score.score, score.MODULES, report=lambda scored: Report.of(report.document(scored)))
