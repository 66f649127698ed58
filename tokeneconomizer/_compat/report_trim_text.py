from tokeneconomizer.report import trim_text
from tokeneconomizer.report.document import Document
from tokeneconomizer.trim.history import Findings, History
from tokeneconomizer.trim.trims import Entry


def proposal(history: History, found: Findings) -> str:
    shown = Document()
    shown.add(trim_text._proposal(history, found))
    return shown.text()


def undoing(entries: list[Entry]) -> str:
    shown = Document()
    trim_text._add_undoing(shown, entries)
    return shown.text()
