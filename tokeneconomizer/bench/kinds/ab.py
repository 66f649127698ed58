from tokeneconomizer.bench.ab import report, reports
from tokeneconomizer.bench.kinds import Kind, Report

kind = Kind(*report.SCORER, report=lambda scored: Report.of(reports.of_scored(scored)))
