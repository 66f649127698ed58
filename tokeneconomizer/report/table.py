"""The one table renderer: aligned text, Markdown and CSV. A cell's text stays text in each."""

import csv
import io
import re
import textwrap
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import TypeVar

from tokeneconomizer.base.text import printable
from tokeneconomizer.base.text import rounded as rounded

Cell = object  # None is "unknown"; numbers get separators; anything else is shown by str()
Item = TypeVar("Item")
WIDTH = 80
UNKNOWN = "unknown"

_GAP = "  "
_NARROWEST = 10
_FIGURE = re.compile(r"[~≥<>+\-−$]?\s?[\d.,]+\s?(%|x|ms|s|k|M|[KMG]B)?\*?|unknown|-|")
MIN_SAMPLE = 50
TOO_FEW = "too few to tell"


@dataclass
class DataTable:
    headers: Sequence[str]
    rows: list[Sequence[Cell]] = field(default_factory=list)
    footer: Sequence[Cell] | None = None
    wide: bool = False  # a document does not fit it to WIDTH
    cut: Collection[int] = ()  # the columns whose text is cut short to fit. Then none wraps.

    def add(self, *cells: Cell) -> None:
        self.rows.append(cells)

    def keep_columns(self, kept: Sequence[int]) -> None:
        self.headers = [self.headers[column] for column in kept]
        self.rows = [[row[column] for column in kept] for row in self.rows]
        self.footer = self.footer and [self.footer[column] for column in kept]
        self.cut = [place for place, column in enumerate(kept) if column in self.cut]

    def drop_empty_columns(self) -> None:
        self.keep_columns(
            [n for n, cells in enumerate(zip(*self.cells(), strict=True)) if any(cells)]
        )

    def cells(self) -> list[list[str]]:
        """The body and the footer, as shown."""
        rows = [*self.rows, *([self.footer] if self.footer else [])]
        return [[show(cell) for cell in row] for row in rows]

    def figures(self) -> list[bool]:
        """Which columns hold figures, and so align right."""
        columns = list(zip(*self.cells(), strict=True)) or [()] * len(self.headers)
        return [any(column) and all(map(_FIGURE.fullmatch, column)) for column in columns]

    def text(self, width: int | None = WIDTH) -> str:
        """Aligned columns. To fit `width`, headings and then text wrap."""
        headers, body, figures = [show(h) for h in self.headers], self.cells(), self.figures()
        widths = _fit(headers, body, figures, width, self.cut)
        for row, column in product(body, self.cut):
            row[column] = cut(row[column], widths[column])

        def lines(row: Sequence[str], *, at_bottom: bool = False) -> list[str]:
            parts = [_wrap(cell, room) for cell, room in zip(row, widths, strict=True)]
            height = max(map(len, parts))
            blanks = [[""] * (height - len(part)) for part in parts]
            padded = [b + p if at_bottom else p + b for p, b in zip(parts, blanks, strict=True)]
            return [
                _GAP.join(map(_pad, line, widths, figures)).rstrip()
                for line in zip(*padded, strict=True)
            ]

        rule = _GAP.join("-" * room for room in widths)
        out = [*lines(headers, at_bottom=True), rule] if any(headers) else []
        for number, row in enumerate(body):
            out += [rule] * (number == len(self.rows)) + lines(row)
        return "\n".join(out)

    def markdown(self) -> str:
        def line(cells: Sequence[str]) -> str:
            return f"| {' | '.join(map(markdown_text, cells))} |"

        rule = ["---:" if figure else "---" for figure in self.figures()]
        return "\n".join(map(line, [self.headers, rule, *self.cells()]))

    def csv(self) -> str:
        """The body alone, with plain numbers. Text that a spreadsheet would run is quoted."""
        out = io.StringIO()
        writer = csv.writer(out, lineterminator="\n")
        for row in [self.headers, *self.rows]:
            writer.writerow([_csv_cell(cell) for cell in row])
        return out.getvalue()


def show(cell: Cell) -> str:
    if cell is None:
        return UNKNOWN
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, int):
        return f"{cell:,}"
    if isinstance(cell, float):
        return f"{cell:,.2f}"
    return printable(str(cell))


def top_rows(named: Sequence[tuple[str, Item]], top: int) -> list[tuple[str, list[Item]]]:
    """A row for each of the first `top` items, and one row for all the rest."""
    rows, rest = [(name, [item]) for name, item in named[:top]], [item for _, item in named[top:]]
    return [*rows, (f"{len(rest):,} more", rest)] if rest else rows


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:z.1%}"


def first_few(names: Sequence[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def markdown_text(text: str) -> str:
    return re.sub(r"([\\|`*<\[\]&])", r"\\\1", printable(text))


def paragraph(text: str, indent: str = "") -> str:
    """A note wrapped to the tables' width. Paths and options are not broken."""
    return textwrap.fill(
        printable(text),
        WIDTH,
        initial_indent=indent,
        subsequent_indent=" " * len(indent),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _csv_cell(cell: Cell) -> object:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return cell
    text = show(cell)
    return f"'{text}" if text.lstrip()[:1] in ("=", "+", "-", "@") else text


def _columns(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(unicodedata.category(c) in ("Mn", "Me", "Cf") for c in text)


def _pad(text: str, room: int, right: bool) -> str:
    space = " " * (room - _columns(text))
    return space + text if right else text + space


def _wrap(text: str, room: int) -> list[str]:
    if _columns(text) <= room:
        return [text]
    for characters in range(room, 1, -1):  # wide characters take two columns each
        lines = textwrap.wrap(text, characters) or [""]
        if all(_columns(line) <= room for line in lines):
            return lines
    return list(text)


def cut(text: str, room: int) -> str:
    if _columns(text) <= room:
        return text
    starts = (text[:length] for length in reversed(range(room)))
    return next(start for start in starts if _columns(start) < room).rstrip() + "…"


def _fit(
    headers: list[str],
    body: list[list[str]],
    figures: list[bool],
    width: int | None,
    to_cut: Collection[int],
) -> list[int]:
    cells = [max((_columns(row[i]) for row in body), default=0) for i in range(len(headers))]
    words = [max(map(_columns, header.split()), default=0) for header in headers]
    widths = [max(room, _columns(header)) for room, header in zip(cells, headers, strict=True)]
    if width is None:
        return widths
    whole_cells = list(map(max, cells, words))
    wrapped_text = [
        room if figure else min(room, max(word, _NARROWEST))
        for room, word, figure in zip(whole_cells, words, figures, strict=True)
    ]
    cut_text = [wrapped_text[i] if i in to_cut else room for i, room in enumerate(widths)]
    for least in [cut_text] if to_cut else [whole_cells, wrapped_text]:
        for _ in range(sum(widths) + len(_GAP) * (len(widths) - 1) - width):
            spare = [i for i, room in enumerate(widths) if room > least[i]]
            if not spare:
                break
            widths[max(spare, key=widths.__getitem__)] -= 1
    return widths


@dataclass(frozen=True)
class Rate:
    """`part` of `whole`, always shown with its n, and with no figure from too small a sample.

    For a share of bytes or tokens, `n` is the number of observations.
    """

    part: float
    whole: float
    n: int | None = None

    @property
    def sample(self) -> int:
        return int(self.whole) if self.n is None else self.n

    @property
    def value(self) -> float | None:
        return self.part / self.whole if self.sample >= MIN_SAMPLE and self.whole else None

    def __str__(self) -> str:
        shown = TOO_FEW if self.value is None else f"{self.value:.1%}"
        return f"{shown} (n={self.sample:,})"

    def to_json(self) -> dict[str, object]:
        rate = TOO_FEW if self.value is None else round(self.value, 6)
        return {"part": self.part, "whole": self.whole, "n": self.sample, "rate": rate}
