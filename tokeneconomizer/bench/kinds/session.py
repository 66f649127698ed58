from tokeneconomizer.bench.kinds import Kind, Report
from tokeneconomizer.bench.session import report, score

kind = Kind(score.score, score.MODULES, report=lambda scored: Report.of(report.document(scored)))
