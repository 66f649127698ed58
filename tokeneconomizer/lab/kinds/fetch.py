from tokeneconomizer.lab.fetch import reading, report, score, tasks, words
from tokeneconomizer.lab.kinds import Report, RunKind

kind = RunKind(
    score=score.score,
    scorer_modules=(score.__name__, reading.__name__, words.__name__),
    report=lambda scored: Report.of(report.document(scored)),
    read_corpus=lambda path: tasks.load(path).cases,
)
