"""`te audit` in a terminal."""

from collections.abc import Callable

from tokeneconomizer.base.text import printable
from tokeneconomizer.report.audit import views
from tokeneconomizer.report.audit.result import Audit
from tokeneconomizer.report.table import paragraph
from tokeneconomizer.report.usage_text import scope


def render(audit: Audit, heading: Callable[[str], str] = str) -> str:
    parts = [heading(printable(views.title(audit)))]
    if audit.total or audit.requests:
        parts.append(f"{views.ranking(audit).table.text()}\n{scope(audit.usage)}")
        charts = (*views.details(audit), views.largest(audit))
        parts += [chart.table.text() for chart in charts if chart.values]
        parts.append(paragraph(views.compression(audit)))
        parts.append(f"{paragraph(views.hold(audit))}\n  {views.hold_command(audit)}".rstrip())
    else:
        parts.append("No usage in this period.")
    parts.append("\n".join(paragraph(note, "- ") for note in views.notes(audit)))
    return "\n\n".join(part for part in parts if part)
