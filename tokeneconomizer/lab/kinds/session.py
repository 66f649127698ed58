from tokeneconomizer.lab.kinds import Kind, Report
from tokeneconomizer.lab.session import report, score

kind = Kind(score.score, score.MODULES, report=lambda scored: Report.of(report.document(scored)))
