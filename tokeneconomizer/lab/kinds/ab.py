from tokeneconomizer.lab.ab import report
from tokeneconomizer.lab.kinds import Report, RunKind

kind = RunKind(*report.SCORER, report=lambda scored: Report.of(report.of_scored(scored)))
