"""A report as headings, paragraphs, lists and tables, shown as text or as Markdown."""

from dataclasses import dataclass, field
from typing import Any

from tokeneconomizer.base.text import printable
from tokeneconomizer.report.table import WIDTH, Table, markdown_text, paragraph


@dataclass
class Document:
    json: dict[str, Any] = field(default_factory=dict)
    _text: list[str] = field(default_factory=list)
    _markdown: list[str] = field(default_factory=list)

    def heading(self, title: str) -> None:
        self._text.append(f"{printable(title)}\n{'=' * min(len(title), WIDTH)}")
        self._markdown.append(f"## {_escaped(title)}")

    def say(self, text: str) -> None:
        self._text.append(paragraph(text))
        self._markdown.append(_escaped(text))

    def points(self, items: list[str], otherwise: str = "None.") -> None:
        if not items:
            self.say(otherwise)
            return
        self._text.append("\n".join(paragraph(item, "- ") for item in items))
        self._markdown.append("\n".join(f"- {_escaped(item)}" for item in items))

    def table(self, table: Table, *, wide: bool = False) -> None:
        self._text.append(table.text(None if wide else WIDTH))
        self._markdown.append(table.markdown())

    def text(self) -> str:
        return "\n\n".join(self._text)

    def markdown(self) -> str:
        return "\n\n".join(self._markdown)


def _escaped(text: str) -> str:
    """At the start of a line, # and > have a meaning too."""
    return "\\" * text.startswith(("#", ">")) + markdown_text(text)
