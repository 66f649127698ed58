"""`te audit` in a terminal."""

from tokeneconomizer.report.audit import data, views
from tokeneconomizer.report.audit.result import Audit
from tokeneconomizer.report.document import Paragraph, ReportDocument, Title
from tokeneconomizer.report.usage_text import scope


def document(audit: Audit) -> ReportDocument:
    shown = ReportDocument(data.to_json(audit))
    title = Title(views.title(audit))
    if audit.total or audit.requests:
        shown.add(title, Paragraph(views.answer(audit)))
        shown.add(views.ranking(audit), Paragraph(scope(audit.usage)))
        for block in views.what_to_do(audit):
            shown.add(block)
        for chart in (*views.details(audit), views.largest(audit)):
            shown.add(chart)
        shown.say(views.compression(audit))
        shown.say(views.hold(audit))
    else:
        shown.add(title)
        shown.say("No usage in this period.")
    shown.notes(views.notes(audit))
    return shown
