from collections.abc import Callable

from tokeneconomizer.report.usage import UsageReport
from tokeneconomizer.report.usage_text import document


def render(report: UsageReport, heading: Callable[[str], str] = str) -> str:
    return document(report).text(lambda title, _: heading(title))
