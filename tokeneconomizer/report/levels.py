"""A level from left to right, such as a context's size, with marks beneath it."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from tokeneconomizer.base.text import printable
from tokeneconomizer.report.table import WIDTH, paragraph

_EIGHTHS, _MARK = " ▁▂▃▄▅▆▇█", "▲"
_ROWS, _GUTTER, _WIDEST_VALUE = 6, 12, 4


class Levels(NamedTuple):
    """`values` are evenly spaced. `marks` has, for each kind, the places of the marked ones."""

    title: str
    values: Sequence[float]
    ends: tuple[str, str]  # the labels of the first value and the last
    marks: Mapping[str, Collection[int]] = {}
    top: float = 0.0  # of the scale, where that is more than the largest value
    unit: str = ""

    @property
    def scale(self) -> float:
        return max([self.top, *self.values]) or 1

    @property
    def top_label(self) -> str:
        return f"{self.scale:,.0f}{self.unit}"

    def columns(self, count: int) -> tuple[list[float], dict[str, list[int]]]:
        """Each column's height from 0 to 1, and the marked columns. No peak or mark is lost."""
        size, scale = len(self.values), self.scale
        spans = ((n * size // count, (n + 1) * size // count) for n in range(count))
        heights = [max(self.values[start : max(end, start + 1)]) / scale for start, end in spans]

        def column(place: int) -> int:
            """The last one that starts at the place or before it, or the first of its own."""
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
