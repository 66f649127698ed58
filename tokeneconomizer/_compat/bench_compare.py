from tokeneconomizer.bench.compare import document
from tokeneconomizer.bench.contrasts import NO_FLOOR, PASSED, Change, Contrast, Measure, add_noise
from tokeneconomizer.bench.kinds import Report
from tokeneconomizer.bench.run import Run
from tokeneconomizer.report.document import Document

__all__ = ["NO_FLOOR", "PASSED", "Change", "Measure", "compare", "noise_report"]


def compare(first: Run, second: Run, repeat: Run | None = None) -> Report:
    return Report.of(document(first, second, repeat))


def noise_report(noise: Contrast) -> Report:
    add_noise(shown := Document(), noise)
    return Report(shown.text(), shown.json["noise"])
