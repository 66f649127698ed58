"""A page as the tree that a browser builds, within limits, with each element's text measured."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from tokeneconomizer.base import process
from tokeneconomizer.base.text import word_set

MAX_DEPTH = 200  # deeper elements become siblings, so that every walk may recurse
MAX_ELEMENTS = 60_000
MAX_SECONDS = 2.0  # of processor time
MAX_MEMORY = 200_000_000  # bytes; HTML5 copies unclosed formatting tags into every later block

HEADINGS = word_set("h1 h2 h3 h4 h5 h6")
CELLS = word_set("td th")
BLOCKS = (HEADINGS | CELLS) | word_set(
    "address article aside blockquote caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form header hgroup hr legend li main menu nav noscript ol p pre "
    "section summary table tbody tfoot thead tr ul"
)
_UNREAD = word_set("script style iframe canvas select datalist noembed title annotation")
_TRANSPARENT = word_set("html head body")

SENTENCE = 50  # a block's own text counts in full as prose from this length on
_TEASER = 100  # text this long is no link's label, but a card's summary inside a link

_POLL_SECONDS = 0.005
_HARMLESS_CHARS = 20_000  # a parse that overruns on so short a page soon ends by itself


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
    if not _ends_within(html, MAX_SECONDS, MAX_MEMORY):
        raise TooComplex
    return _document(_parsed(html).root)


def _parsed(html: str) -> LexborHTMLParser:
    return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)


def _document(top: LexborNode | None) -> Document:
    """Copies what a reader would see into nodes that can be measured and pruned."""
    document, elements, deadline = Document(), 0, time.process_time() + MAX_SECONDS
    path = [document.root]
    waiting: list[LexborNode | Node | None] = [top]  # a Node stands for that element's end
    while waiting:
        source = waiting.pop()
        if source is None or isinstance(source, Node):
            if source is path[-1]:
                path.pop()
            continue
        waiting.append(source.next)
        if source.is_text_node:
            path[-1].children.append(source.text_content or "")
        elif source.is_element_node:
            elements += 1
            if elements > MAX_ELEMENTS or time.process_time() > deadline:
                raise TooComplex
            if len(path) >= MAX_DEPTH:
                del path[MAX_DEPTH * 3 // 4 :]
            attrs = {name: value or "" for name, value in source.attributes.items()}
            node = Node(source.tag or "", attrs, path[-1])
            _note(document, node, source)
            if node.tag in _TRANSPARENT:
                waiting.append(source.first_child)
            elif stand_in := _stand_in(node, source):
                path[-1].children.append(stand_in)
            elif node.tag not in _UNREAD:
                path[-1].children.append(node)
                path.append(node)
                content = source.template_fragments() if node.tag == "template" else []
                waiting += (node, (content[0] if content else source).first_child)
    return document


def _stand_in(node: Node, source: LexborNode) -> Node | None:
    """Of a drawing only the label is read, and of MathJax's script the formula."""
    if node.tag == "svg":
        title = next((child.text() for child in source.iter() if child.tag == "title"), "")
        return Node("svg", {"title": title, **node.attrs}, node.parent)
    if node.tag == "script" and node.get("type").startswith("math/tex"):
        return Node("math", {"alttext": source.text()}, node.parent)
    return None


def _note(document: Document, node: Node, source: LexborNode) -> None:
    kind = node.get("name") or node.get("http-equiv") or node.get("rel")
    match node.tag, kind.lower():
        case "title", _:
            document.title = document.title or " ".join(source.text().split())
        case "script", _:
            document.has_scripts = True
        case "input", _ if node.get("type").lower() == "password":
            document.asks_password |= not any(above.is_hidden for above in node.ancestors())
        case "annotation", _ if node.get("encoding") == "application/x-tex":
            if math := next((above for above in node.ancestors() if above.tag == "math"), None):
                math.attrs.setdefault("alttext", source.text())
        case "base", _:
            document.base = document.base or node.get("href")
        case "link", "canonical":
            document.canonical = node.get("href")
        case "meta", "description":
            document.description = " ".join(node.get("content").split())
        case "meta", "refresh":
            document.refresh = node.get("content").partition("=")[2].strip("'\" ")


def measure(node: Node, in_link: bool = False) -> int:
    """Fill in the counts. Returns the unlinked characters that no block has claimed yet."""
    tag = node.tag
    in_link = in_link or (tag == "a" and node.get("href")[:1] not in ("", "#"))
    chars = linked = prose = own = 0
    for child in node.children:
        if isinstance(child, str):
            length = _length(child)
            chars += length
            if in_link and length < _TEASER:
                linked += length
            else:
                own += length
        else:
            own += measure(child, in_link)
            chars += child.chars
            linked += child.linked
            prose += child.prose
    if tag == "a" and node.get("href").startswith("#") and not prose:
        linked, own = chars, 0
    if tag in BLOCKS or node.parent is None:
        prose += own if own >= SENTENCE or tag == "pre" or tag in CELLS else own // 4
        own = 0
    node.chars, node.linked, node.prose = chars, linked, prose
    return own


def has_data(node: Node) -> bool:
    """Whether the element holds a code block, or a table with headers."""
    return node.chars > 0 and any(each.tag in ("pre", "th") for each in node.walk())


def _length(text: str) -> int:
    """In bytes, since a character of Chinese says about as much as three of English."""
    if text.isspace():
        return 0
    return len(" ".join(text.split()).encode(errors="replace"))


def _ends_within(html: str, seconds: float, memory: int) -> bool:
    """Whether the parser ends within this processor time and these bytes.

    It is tried in a child process, since no alarm reaches a call into C and no thread can be ended.
    """
    if sys.platform == "win32":  # no fork, and a new Python is worth starting only for a large page
        if len(html) <= _HARMLESS_CHARS:
            return _watched(html, seconds, memory)
        import subprocess

        command = process.module_command(__name__, str(seconds), str(memory))
        data = html.encode(errors="replace")
        return subprocess.run(command, input=data, capture_output=True).returncode == 0
    if child := os.fork():
        try:
            return os.waitpid(child, 0)[1] == 0
        except BaseException:  # the hook's alarm, which must leave no child behind
            with suppress(ChildProcessError):
                if not os.waitpid(child, os.WNOHANG)[0]:
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)
            raise
    try:
        os._exit(0 if _watched(html, seconds, memory) else 1)
    finally:
        os._exit(1)  # whatever was raised, the copy must not go on as the hook


def _watched(html: str, seconds: float, memory: int) -> bool:
    deadline, most = time.process_time() + seconds, _peak_memory() + memory
    worker = threading.Thread(target=_parsed, args=(html,), daemon=True)  # it releases the GIL
    worker.start()
    while time.process_time() <= deadline and _peak_memory() <= most:
        if not worker.is_alive():
            return True
        worker.join(_POLL_SECONDS)
    return False


if sys.platform == "win32":
    from tokeneconomizer.base.windows import peak_memory as _peak_memory

else:
    import resource

    def _peak_memory() -> int:
        unit = 1 if sys.platform == "darwin" else 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


if __name__ == "__main__":
    fits = _watched(sys.stdin.buffer.read().decode(), float(sys.argv[1]), int(sys.argv[2]))
    os._exit(0 if fits else 1)  # without waiting for the parser
