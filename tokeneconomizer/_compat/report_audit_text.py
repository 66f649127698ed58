from collections.abc import Callable

from tokeneconomizer.report.audit.result import Audit
from tokeneconomizer.report.audit.text import document


def render(audit: Audit, heading: Callable[[str], str] = str) -> str:
    return document(audit).text(lambda title, _: heading(title))
