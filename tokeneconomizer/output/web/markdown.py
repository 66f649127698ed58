"""A tree as Markdown. It is read by a model and never rendered, so text is not escaped."""

import re
from collections.abc import Callable

from tokeneconomizer.base.text import word_set
from tokeneconomizer.output.web import literal
from tokeneconomizer.output.web.tree import BLOCKS, CELLS, HEADINGS, Node

_BREAK = "\0"  # stands for <br> until white space is collapsed
_MARKS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~", "strike": "~~"}
_CODE = word_set("code kbd samp tt")
_SPACED = word_set("button label option")
_BOXED = word_set("a span time strong b small")
_NOT_IN_A_CELL = word_set("table h1 h2 article")
_SCRIPTS = {"sup": "^", "sub": "_"}
_TERM = re.compile(r"[-−+]?\w[-−+*/=.,\w ]{0,20}")
_MAX_SPAN = 30
_MAX_INDENT = 16
_CONTROLS = re.compile("[\x01-\x08\x0b-\x1f\x7f\xad\u200b\ufeff]")


def render(nodes: list[Node], resolve: Callable[[str], str]) -> str:
    """`resolve` gives a link's address, or "" where the link leads nowhere."""
    writer = _Writer(resolve)
    for node in nodes:
        writer.write(node)
        writer.end_paragraph()
    return _CONTROLS.sub("", "".join(writer.out).strip("\n"))


class _Writer:
    def __init__(self, resolve: Callable[[str], str]) -> None:
        self.out: list[str] = []
        self._resolve = resolve
        self._inline: list[str] = []
        self._indent = ""  # of the list items and quotations that are open
        self._marker = ""  # a list item's, until its first line is written
        self._tight = False  # whether the next line follows without a blank one
        self._link = ""  # of an <a> around whole blocks, until one of them carries it
        self._has_blocks: dict[Node, bool] = {}

    def write(self, node: Node) -> None:
        tag = node.tag
        if tag not in BLOCKS and not self._holds_blocks(node) and not literal.is_block(node):
            self._inline.append(self._span(node))
            return
        self.end_paragraph()
        if literal.is_gutter(node):
            return
        if literal.is_block(node):
            self._code(node)
        elif tag in HEADINGS and node.chars < 300:
            if text := self._linked(self._line(node, plain=True)):
                self._emit(f"{'#' * int(tag[1])} {text}")
        elif tag in ("ul", "ol", "menu"):
            self._list(node)
        elif tag == "table" and (rows := _data_rows(node)):
            self._table(node, rows)
        elif tag == "blockquote":
            self._indented(node, "> ")
        elif tag == "a":
            self._link = self._resolve(node.get("href"))
            self._children(node)
            self._link = ""
        else:
            self._children(node)

    def end_paragraph(self) -> None:
        if self._inline:
            lines = [" ".join(line.split()) for line in "".join(self._inline).split(_BREAK)]
            self._inline.clear()
            if text := "\n".join(filter(None, lines)):
                self._emit(self._linked(text))

    def _children(self, node: Node) -> None:
        before: Node | str = ""
        for child in node.children:
            if isinstance(child, str):
                self._inline.append(child)
            else:
                self._inline.append(" " * _stand_apart(before, child))
                self.write(child)
            before = child
        self.end_paragraph()

    def _emit(self, text: str) -> None:
        indent = self._indent[:_MAX_INDENT]
        first = self._marker or indent
        self.out += ("\n" if self._tight else "\n\n", first, text.replace("\n", "\n" + indent))
        self._marker, self._tight = "", False

    def _linked(self, text: str) -> str:
        if not (self._link and text) or "\n" in text:
            return text
        link, self._link = self._link, ""
        return f"[{text}]({link})"

    def _holds_blocks(self, node: Node) -> bool:
        if node not in self._has_blocks:
            self._has_blocks[node] = any(
                child.tag in BLOCKS or literal.is_block(child) or self._holds_blocks(child)
                for child in node.elements()
            )
        return self._has_blocks[node]

    def _indented(self, node: Node, indent: str) -> None:
        before = self._indent
        self._indent += indent
        self._children(node)
        self._indent = before

    def _list(self, node: Node) -> None:
        number = _number(node.get("start"), 1)
        written = len(self.out)
        for child in node.children:
            if isinstance(child, str):
                self._inline.append(child)
            elif child.tag != "li":
                self.write(child)
            else:
                self.end_paragraph()
                number = _number(child.get("value"), number)
                marker = f"{number}. " if node.tag == "ol" else "- "
                self._marker = self._indent[:_MAX_INDENT] + marker
                self._tight = len(self.out) > written or self._indent.endswith("  ")
                self._indented(child, " " * len(marker))
                self._marker, self._tight = "", False
                number += 1
        self.end_paragraph()

    def _code(self, node: Node) -> None:
        # At the margin even inside a list, so that the code can be copied as it stands.
        if fenced := literal.fenced(node):
            if self.out and self.out[-1].lower() == fenced.partition("\n")[0].lstrip("`"):
                del self.out[-3:]  # the language's label, which the fence now carries
            self.out += ("\n\n", fenced)
            self._marker, self._tight = "", False

    def _table(self, table: Node, rows: list[list[Node]]) -> None:
        for caption in table.elements():
            if caption.tag == "caption":
                self._children(caption)
        grid = [row for row in self._grid(rows) if any(row)]
        if not grid:
            return
        grid[0] += [""] * (max(map(len, grid)) - len(grid[0]))
        grid.insert(1, ["---"] * len(grid[0]))
        self.out += ("\n\n", "\n".join(f"| {' | '.join(row)} |" for row in grid))
        self._marker, self._tight = "", False

    def _grid(self, rows: list[list[Node]]) -> list[list[str]]:
        """A cell that spans leaves empty ones, so that every value stays in its column."""
        grid, covered_until = [], dict[int, int]()
        for number, cells in enumerate(rows):
            row: list[str] = []
            for cell in cells:
                while covered_until.get(len(row), 0) > number:
                    row.append("")
                text = self._line(cell).replace("|", "\\|")
                for part in range(_span_of(cell, "colspan") if len(row) < _MAX_SPAN else 1):
                    if len(row) < _MAX_SPAN:
                        covered_until[len(row)] = number + _span_of(cell, "rowspan", len(rows))
                    row.append("" if part else text)
            grid.append(row)
        return grid

    def _line(self, node: Node, *, plain: bool = False) -> str:
        return " ".join(self._spans(node, plain).replace(_BREAK, " ").split())

    def _spans(self, node: Node, plain: bool) -> str:
        parts: list[str] = []
        before: Node | str = ""
        for child in node.children:
            text = child if isinstance(child, str) else self._span(child, plain)
            parts += (" " * _stand_apart(before, child), text)
            before = child
        return "".join(parts)

    def _span(self, node: Node, plain: bool = False) -> str:
        """`plain` leaves emphasis out: inside emphasis, or a heading."""
        tag = node.tag
        if tag == "br":
            return _BREAK
        if tag == "img":
            return _image(node)
        if tag == "math":
            return literal.formula(node)
        if (tag in _CODE or tag == "pre") and not any(n.get("href") for n in node.walk()):
            text = literal.text_of(node)
            ticks = literal.ticks(text, 1)
            pad = " " * ("`" in text)
            return _around(text, ticks + pad, pad + ticks)
        text = self._spans(node, plain or tag in _MARKS)
        if tag == "a" and (address := self._resolve(node.get("href"))):
            return _around(text.replace(_BREAK, " "), "[", f"]({address})")
        if tag in _MARKS and not plain and _BREAK not in text:
            return _around(text, _MARKS[tag], _MARKS[tag])
        if tag in _SCRIPTS and _TERM.fullmatch(text) and text not in ("st", "nd", "rd", "th"):
            return _SCRIPTS[tag] + literal.grouped(text)
        return f" {text} " if tag in BLOCKS or tag in _SPACED else text


def _image(node: Node) -> str:
    """Pictures are left out, but not those that stand for text: an emoji, a formula, a cell."""
    label = " ".join(node.get("alt").split())
    is_emoji = len(label) < 3 and not label.isascii()
    is_formula = "math" in node.get("class") or "tex" in node.get("class").split()
    cell = next((above for above in node.ancestors() if above.tag in BLOCKS), None)
    is_value = cell is not None and cell.tag in CELLS and not cell.chars
    return label if is_emoji or is_formula or is_value else ""


def _stand_apart(first: Node | str, second: Node | str) -> bool:
    """Whether two touching elements are two words, which only the style sheet has spaced."""
    if isinstance(first, str) or isinstance(second, str) or min(first.chars, second.chars) < 2:
        return False
    if first.tag not in _BOXED or second.tag not in _BOXED:
        return False
    end, start = first.text()[-1:], second.text()[:1]
    both_links = first.tag == second.tag == "a"
    return both_links or (
        (end.islower() or end == ":") and (start.isupper() or start in "$€£0123456789")
    )


def _around(text: str, before: str, after: str) -> str:
    """Marks hug the text, and the white space stays outside them."""
    core = text.strip()
    if not core:
        return text
    return f"{' ' * text[0].isspace()}{before}{core}{after}{' ' * text[-1].isspace()}"


def _number(written: str, otherwise: int) -> int:
    return int(written) if written.isdecimal() and len(written) < 10 else otherwise


def _span_of(cell: Node, name: str, most: int = _MAX_SPAN) -> int:
    value = cell.get(name).strip()
    return max(1, min(int(value), most)) if value.isdecimal() and len(value) < 6 else 1


def _data_rows(table: Node) -> list[list[Node]]:
    """The cells, row by row. None for a table that only lays the page out."""
    rows, captions = [], 0
    for node in table.walk():
        if node is not table and node.tag in _NOT_IN_A_CELL:
            return []
        if literal.is_block(node) and "\n" in literal.text_of(node):
            return []
        if node.tag == "tr":
            rows.append([cell for cell in node.elements() if cell.tag in CELLS])
        elif node.tag == "caption":
            captions += node.chars
    cells = [cell for row in rows for cell in row]
    if (
        captions + sum(cell.chars for cell in cells) < table.chars
        or max(map(len, rows), default=0) < 2
    ):
        return []
    has_header = any(cell.tag == "th" for cell in cells)
    return rows if has_header or max(cell.chars for cell in cells) < 1_000 else []
