"""HTML as a tree, mended as a browser mends it, within limits on depth, size and time."""

from __future__ import annotations

import time
from html.parser import HTMLParser

from tokeneconomizer.base.text import word_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_DEPTH = 200  # deeper elements become siblings, so that every walk may recurse
MAX_ELEMENTS = 60_000
MAX_SECONDS = 2.0  # of processor time; html.parser is quadratic on some broken markup


HEADINGS = word_set("h1 h2 h3 h4 h5 h6")
CELLS = word_set("td th")
BLOCKS = (HEADINGS | CELLS) | word_set(
    "address article aside blockquote caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form header hgroup hr legend li main menu nav noscript ol p pre "
    "section summary table tbody tfoot thead tr ul"
)
_VOID = word_set("area base br col embed hr img input link meta param source track wbr")
_UNREAD = word_set("script style svg iframe canvas select datalist noembed title annotation")
_TRANSPARENT = word_set("html head body")
_TABLE_PARTS = CELLS | word_set("table caption tbody tfoot thead tr")
_FENCES = CELLS | word_set("table caption template")  # no other end tag reaches past these
_LISTS = word_set("ul ol menu dl") | _FENCES
# An opening tag ends the outermost of these open elements, short of the first of those.
_IMPLIED_ENDS = {
    "li": (word_set("li"), _LISTS),
    "a": (word_set("a"), BLOCKS),
    "tr": (CELLS | word_set("tr caption"), word_set("table")),
    **dict.fromkeys(("dt", "dd"), (word_set("dt dd"), _LISTS)),
    **dict.fromkeys(CELLS, (CELLS, word_set("table"))),
    **dict.fromkeys(("tbody", "thead", "tfoot"), (_TABLE_PARTS, word_set("table"))),
}
_PARAGRAPH = (word_set("p"), _FENCES | word_set("button"))


class TooComplex(Exception):
    """The page is past a limit, and passes as it is."""


class Node:
    """An element. The counts are of characters, and `measure` fills them in."""

    __slots__ = ("attrs", "chars", "children", "linked", "parent", "prose", "sign", "tag")

    def __init__(self, tag: str, attrs: dict[str, str], parent: Node | None) -> None:
        self.tag, self.attrs, self.parent = tag, attrs, parent
        self.children: list[Node | str] = []
        self.chars = self.linked = self.prose = 0
        self.sign: str | None = None  # `signs.sign` remembers its answer here

    def get(self, name: str) -> str:
        return self.attrs.get(name, "")

    @property
    def is_hidden(self) -> bool:
        style = self.get("style").replace(" ", "")
        unseen = "display:none" in style or "visibility:hidden" in style
        return unseen or "hidden" in self.attrs or self.get("aria-hidden") == "true"

    def elements(self) -> list[Node]:
        return [child for child in self.children if isinstance(child, Node)]

    def walk(self) -> Iterator[Node]:
        """This element and all below it, in the page's order."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += [child for child in reversed(node.children) if isinstance(child, Node)]

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def height(self) -> int:
        return 1 + max((child.height() for child in self.elements()), default=0)

    def text(self) -> str:
        return "".join([c if isinstance(c, str) else c.text() for c in self.children])


class Document:
    def __init__(self) -> None:
        self.root = Node("body", {}, None)
        self.title = self.base = self.canonical = self.description = self.refresh = ""
        self.has_scripts = self.asks_password = False


def parse(html: str) -> Document:
    builder = _Builder()
    builder.feed(html.replace("\r\n", "\n"))
    builder.close()
    builder.document.title = " ".join(builder.document.title.split())
    return builder.document


class _Builder(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.document = Document()
        self._open = [self.document.root]
        self._unread = ""  # the element whose content is being skipped
        self._elements = 0
        self._deadline = time.process_time() + MAX_SECONDS

    def updatepos(self, i: int, j: int) -> int:
        """Called for every token. Line numbers are not needed, and the limit on time is."""
        if time.process_time() > self._deadline:
            raise TooComplex
        return j

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """`<![anything>` is a comment to a browser, and an error to some Pythons."""
        return self.parse_bogus_comment(i)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._unread:
            if tag not in BLOCKS or self._unread == "iframe":
                return
            self._unread = ""  # it was never closed
        self._elements += 1
        if self._elements > MAX_ELEMENTS:
            raise TooComplex
        values = {name: value or "" for name, value in reversed(attrs)}
        if tag in ("meta", "link", "base", "script", "input"):
            self._note(tag, values)
        if tag in _UNREAD:
            self._unread = tag
        elif tag not in _TRANSPARENT:
            self._begin(tag, values)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if tag not in BLOCKS and tag not in _VOID:
            self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if self._unread:
            if tag == self._unread or (tag in BLOCKS and self._unread == "svg"):
                self._unread = ""
            return
        crossed_block = False
        for at in range(len(self._open) - 1, 0, -1):
            name = self._open[at].tag
            if name == tag or (tag in HEADINGS and name in HEADINGS):
                if crossed_block and (tag == "form" or tag not in BLOCKS) and tag != "template":
                    del self._open[at]  # `<b><p>x</b>y</p>`: the paragraph goes on
                else:
                    del self._open[at:]
                return
            if name == "table" or (name in _FENCES and tag not in _TABLE_PARTS):
                return
            crossed_block = crossed_block or name in BLOCKS

    def handle_data(self, data: str) -> None:
        if not self._unread:
            self._open[-1].children.append(data)
        elif self._unread == "title" and not self.document.title:
            self.document.title = data

    def _begin(self, tag: str, attrs: dict[str, str]) -> None:
        if tag in _IMPLIED_ENDS:
            self._end_implied(*_IMPLIED_ENDS[tag])
        if tag in BLOCKS and tag != "noscript":
            self._end_implied(*_PARAGRAPH)
            if tag in HEADINGS and self._open[-1].tag in HEADINGS:
                self._open.pop()
        if len(self._open) >= MAX_DEPTH:
            del self._open[MAX_DEPTH * 3 // 4 :]
        node = Node(tag, attrs, self._open[-1])
        self._open[-1].children.append(node)
        if tag not in _VOID:
            self._open.append(node)

    def _end_implied(self, ended: frozenset[str], fences: frozenset[str]) -> None:
        for at in range(len(self._open) - 1, 0, -1):
            name = self._open[at].tag
            if name in fences:
                return
            if name in ended:
                del self._open[at:]

    def _note(self, tag: str, attrs: dict[str, str]) -> None:
        document, content = self.document, attrs.get("content", "")
        kind = attrs.get("name") or attrs.get("http-equiv") or attrs.get("rel") or ""
        match tag, kind.lower():
            case "script", _:
                document.has_scripts = True
            case "input", _ if attrs.get("type", "").lower() == "password":
                document.asks_password |= not any(node.is_hidden for node in self._open)
            case "base", _:
                document.base = document.base or attrs.get("href", "")
            case "link", "canonical":
                document.canonical = attrs.get("href", "")
            case "meta", "description":
                document.description = " ".join(content.split())
            case "meta", "refresh":
                document.refresh = content.partition("=")[2].strip("'\" ")
