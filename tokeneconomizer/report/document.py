"""A report as a list of blocks, with its figures as JSON. `page.render` shows one as HTML.

Blocks hold plain text, and each rendering escapes it: a report never writes markup. A page shows
every block, a terminal all but Columns and Group, and Markdown those of a trial's report.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from tokeneconomizer.base.text import printable, rounded
from tokeneconomizer.report.table import WIDTH, DataTable, markdown_text, paragraph

Paint = Callable[[str, str], str]  # gives a text a style: "bold", or a colour's name

_DIFF_COLOURS = {"+": "green", "-": "red"}
_EIGHTHS, _MARK = " ▁▂▃▄▅▆▇█", "▲"
_ROWS, _GUTTER, _WIDEST_VALUE = 6, 12, 4


class Title(NamedTuple):
    text: str


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str
    indent: str = ""
    wrap: bool = True
    style: str = ""  # "red" for a problem, "muted" for an aside


class Notes(NamedTuple):
    items: Sequence[str]


class Command(NamedTuple):
    """A line to type, after the sentence that leads to it."""

    lead: str
    line: str


class Listing(NamedTuple):
    """Lines whose spacing matters."""

    lines: Sequence[str]
    diff: bool = False


class Chart(NamedTuple):
    """A table whose first heading is its title. A page draws each row's value as a bar."""

    table: DataTable
    values: list[float]

    def add(self, value: float, *cells: object) -> None:
        self.table.add(*cells)
        self.values.append(value)


class Columns(NamedTuple):
    """A stack for each label, with a value for each series. Only a page draws it."""

    title: str
    measure: str
    series: Sequence[str]
    stacks: Mapping[str, Sequence[float]]


class Levels(NamedTuple):
    """A level from left to right, such as a context's size, with marks beneath it.

    `values` are evenly spaced. `marks` has, for each kind, the places of the marked ones.
    """

    title: str
    values: Sequence[float]
    ends: tuple[str, str]  # the labels of the first value and the last
    marks: Mapping[str, Collection[int]] = {}
    top: float = 0.0  # of the scale, where that is more than the largest value
    unit: str = ""
    axes: tuple[str, str] = ("", "")  # what runs across and what runs up, for a page

    @property
    def scale(self) -> float:
        return max([self.top, *self.values]) or 1

    @property
    def top_label(self) -> str:
        return f"{rounded(self.scale)}{self.unit}"

    def columns(self, count: int) -> tuple[list[float], dict[str, list[int]]]:
        """Each column's height from 0 to 1, and the marked columns. No peak or mark is lost."""
        size, scale = len(self.values), self.scale
        spans = ((n * size // count, (n + 1) * size // count) for n in range(count))
        heights = [max(self.values[start : max(end, start + 1)]) / scale for start, end in spans]

        def column(place: int) -> int:
            """The column that shows this place, or the first of them if several do."""
            return min(((place + 1) * count - 1) // size, -(-place * count // size))

        marks = {kind: sorted({*map(column, places)}) for kind, places in self.marks.items()}
        return heights, marks

    def text(self) -> str:
        size, room = len(self.values), WIDTH - _GUTTER
        count = room if size > room else size * min(room // size, _WIDEST_VALUE)
        heights, marks = self.columns(count)
        eighths = [max(round(height * _ROWS * 8), height > 0) for height in heights]
        lines = []
        for row in reversed(range(_ROWS)):
            bars = "".join(_EIGHTHS[min(max(n - row * 8, 0), 8)] for n in eighths)
            lines.append((self.top_label if row == _ROWS - 1 else "", f"│{bars}"))
        lines.append(("0", "└" + "─" * count))
        for kind, marked in marks.items():
            if marked:
                lines.append(
                    (kind, "".join(_MARK if n in marked else " " for n in range(-1, count)))
                )
        first, last = map(printable, self.ends)
        lines.append(("", f" {first} {last.rjust(count - len(first) - 1)}"))
        drawn = (f"{printable(label):>{_GUTTER - 2}} {rest}".rstrip() for label, rest in lines)
        return "\n".join([paragraph(self.title), *drawn])


class Group(NamedTuple):
    """On a page, a "card" frames its blocks, and a "stack" keeps them in one column.

    "halves", "thirds" and the small "tiles" set them side by side, and a "flow" packs them into
    columns.
    """

    layout: str
    blocks: Sequence["Block"]


Block: TypeAlias = (
    Title
    | Heading
    | Paragraph
    | Notes
    | Command
    | Listing
    | DataTable
    | Chart
    | Columns
    | Levels
    | Group
)


class ReportDocument:
    def __init__(self, json: dict[str, Any] | None = None) -> None:
        self.json = {} if json is None else json
        self.parts: list[tuple[Block, ...]] = []

    def add(self, *blocks: Block) -> None:
        """In a terminal, blocks that are added together have no blank line between them."""
        self.parts.append(blocks)

    def heading(self, title: str) -> None:
        self.add(Heading(title))

    def say(self, text: str) -> None:
        self.add(Paragraph(text))

    def notes(self, items: Iterable[str]) -> None:
        self.add(Notes(list(items)))

    def points(self, items: list[str], otherwise: str = "None.") -> None:
        self.add(Notes(items) if items else Paragraph(otherwise))

    def blocks(self) -> list[Block]:
        return [block for part in self.parts for block in part]

    def text(self, paint: Paint = lambda text, style: text, width: int = WIDTH) -> str:
        """Only tables use a `width` beyond the usual one."""
        parts = (_joined("\n", (_text(b, paint, width) for b in part)) for part in self.parts)
        return _joined("\n\n", parts)

    def markdown(self) -> str:
        return _joined("\n\n", map(_markdown, self.blocks()))


def _text(block: Block, paint: Paint, width: int) -> str:
    match block:
        case Title(text):
            return paint(printable(text), "bold")
        case Heading(text):
            return f"{printable(text)}\n{'=' * min(len(text), WIDTH)}"
        case Paragraph(text, indent, wrap, style):
            shown = paragraph(text, indent) if wrap else indent + printable(text)
            return paint(shown, style) if style == "red" else shown
        case Notes(items):
            return "\n".join(paragraph(item, "- ") for item in items)
        case Command(lead, line):
            return _joined("\n  ", [paragraph(lead), printable(line)])
        case Listing(lines, diff):
            styled = ((printable(x, lines=True), diff and _DIFF_COLOURS.get(x[:1])) for x in lines)
            return "\n".join(paint(line, colour) if colour else line for line, colour in styled)
        case DataTable():
            return block.text(None if block.wide else width)
        case Levels():
            return block.text() if block.values else ""
        case Chart(table, values):
            return _text(table, paint, width) if values else ""
    raise TypeError(f"a terminal cannot show {type(block).__name__}")


def _markdown(block: Block) -> str:
    match block:
        case Heading(text):
            return f"## {_escaped(text)}"
        case Paragraph(text):
            return _escaped(text)
        case Notes(items):
            return "\n".join(f"- {_escaped(item)}" for item in items)
        case DataTable():
            return block.markdown()
    raise TypeError(f"Markdown cannot show {type(block).__name__}")


def _joined(gap: str, texts: Iterable[str]) -> str:
    return gap.join(filter(None, texts))


def _escaped(text: str) -> str:
    """At the start of a line, # and > have a meaning too."""
    return "\\" * text.startswith(("#", ">")) + markdown_text(text)
