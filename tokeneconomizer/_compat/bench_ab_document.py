from collections.abc import Sequence
from typing import Any

from tokeneconomizer.report import document


class Document(document.Document):
    def __init__(
        self,
        json: dict[str, Any] | None = None,
        _text: Sequence[str] = (),
        _markdown: Sequence[str] = (),
    ) -> None:
        super().__init__(json)
        self._text, self._markdown = _text, _markdown

    def text(self, *paint: document.Paint) -> str:
        return "\n\n".join(filter(None, [*self._text, super().text(*paint)]))

    def markdown(self) -> str:
        return "\n\n".join(filter(None, [*self._markdown, super().markdown()]))
