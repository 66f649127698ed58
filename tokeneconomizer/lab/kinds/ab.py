from tokeneconomizer.lab.ab import report, reports
from tokeneconomizer.lab.kinds import Kind, Report

kind = Kind(*report.SCORER, report=lambda scored: Report.of(reports.of_scored(scored)))
