"""What the plugin avoided, net, by mechanism. cost/receipt.py works out each session's part."""

from collections import Counter
from functools import partial
from typing import Any, NamedTuple

from tokeneconomizer.base import process
from tokeneconomizer.base.text import plural, rounded
from tokeneconomizer.ledger import index, receipts, sums
from tokeneconomizer.mechanisms import LINES, UNKNOWN_LINE, named
from tokeneconomizer.report.table import UNKNOWN, DataTable
from tokeneconomizer.settings.sections import Weights

_CAVEAT = (
    "What was avoided is an estimate, not a saving: a replay holds the model's behaviour fixed, "
    "and does not measure quality. te ab can prove it on your own tasks."
)
_SESSIONS_AT_ONCE = 20
# These change what the model does, so no replay of one session can take them back.
_NOT_REPLAYED = [named(name).line for name in ("low_effort", "cheap_explore")]
_COMPACTIONS = named("compaction").line
_ASSUMED = "assumed"
_SOURCES = {  # by cost/windows.py's names
    "settings": "by your settings",
    "reported": "as it reported",
    "inferred": "inferred from your history",
    _ASSUMED: "assumed, since nothing shows it",
}

WindowCounts = Counter[tuple[str, int | None]]  # sessions, by the source and the point


class Line(NamedTuple):
    """Effective tokens. They are negative where a mechanism cost more than it avoided."""

    times: int = 0
    likely: float = 0.0
    worse: float = 0.0
    better: float = 0.0

    @property
    def range(self) -> tuple[float, float]:
        return min(self[1:]), max(self[1:])


class Receipt:
    """Of the selected sessions. It is not `complete` if the index's deadline came first."""

    def __init__(
        self,
        ledger: index.Index,
        selection: sums.Selection,
        weights: Weights,
    ) -> None:
        stamp = f"{process.code_checksum('cost')}:{sorted(vars(weights).items())}"
        stamp += f":{receipts.windows_stamp(ledger)}"  # a session with none goes by the others'
        due = receipts.due(ledger, selection, stamp)
        self.complete = not due or _work_out(ledger, due, weights, stamp)
        found = receipts.sums(ledger, selection)
        names = [name for name in LINES if name in found or name != UNKNOWN_LINE]
        self.lines = {name: Line(*found.get(name, ())) for name in names}
        self.total = Line(*map(sum, zip(*self.lines.values(), strict=True)))
        self._unknown = [name for name in _NOT_REPLAYED if self.lines[name].times]
        notes = receipts.resting_on(ledger, selection)
        self.assumed_rereading = notes.pop(receipts.ASSUMED_REREADING, 0)  # in so many sessions
        self._has_failed_summary = bool(notes.pop(receipts.FAILED_SUMMARY, 0))
        self.windows: WindowCounts = Counter()  # of the sessions that the plugin compacted
        for note, sessions in notes.items():
            _, source, point = note.split()
            self.windows[source, int(point) or None] = sessions

    @property
    def caveat(self) -> str:
        left_out = "The net leaves out what is unknown, since one session cannot show it."
        assumed = (
            f"What Claude read again after a fold is assumed in "
            f"{plural(self.assumed_rereading, 'session')} that did not record it."
        )
        notes = left_out * bool(self._unknown), assumed * bool(self.assumed_rereading)
        return " ".join(filter(None, (_CAVEAT, window_note(self.windows), *notes)))

    def sentence(self, used: str) -> str:
        """`used` is how many effective tokens were used, and when."""
        if not any(self.total):
            return f"You used {used}, and the plugin avoided none."
        if self._unknown and not any(self.total[1:]):
            return f"You used {used}, and what the plugin avoided is unknown."
        least, most = map(rounded, self.total.range)
        if self.total.likely < 0:
            most, least = (rounded(-tokens) for tokens in self.total.range)
            effect = f"cost an estimated {rounded(-self.total.likely)} of them"
        else:
            effect = f"avoided an estimated {rounded(self.total.likely)} more"
        span = f" ({least} to {most})" * (least != most)
        return f"You used {used}, and the plugin {effect}, net{span}."

    def table(self) -> DataTable:
        def cells(line: Line) -> list[str]:
            return [f"{'~' * bool(line.likely)}{rounded(line.likely)}", *map(rounded, line.range)]

        table = DataTable(["Avoided by", "Times", "Effective", "Least", "Most"])
        for name, line in self.lines.items():
            if name in self._unknown:
                table.add(LINES[name], line.times, UNKNOWN, "-", "-")
            elif line.times:
                table.add(LINES[name], line.times, *cells(line))
            elif any(map(round, line)):  # it acted in an earlier period, or only stood ready
                table.add(self._title_of_idle(name), "-", *cells(line))
        table.footer = ["Net", "", *cells(self.total)]
        return table

    def _title_of_idle(self, name: str) -> str:
        if name != _COMPACTIONS:
            return LINES[name]
        if self.windows:
            return "Earlier compactions"
        return "Summaries that failed" if self._has_failed_summary else "Recall tool, with no fold"

    def to_json(self) -> dict[str, Any]:
        def figures(line: Line) -> dict[str, Any]:
            return {"avoided": round(line.likely), "range": [round(n) for n in line.range]}

        lines = {name: {"times": line.times, **figures(line)} for name, line in self.lines.items()}
        for name in self._unknown:
            lines[name] |= {"avoided": None, "range": None}
        return {
            "estimate": True,
            "partial": not self.complete,
            **figures(self.total),
            "mechanisms": lines,
            "windows": windows_json(self.windows),
            "sessions_with_assumed_rereading": self.assumed_rereading,
        }


def window_note(windows: WindowCounts) -> str:
    """Where Claude Code is taken to compact with no plugin, and why. Empty for no session."""
    if not windows:
        return ""
    ranked = sorted(windows, key=lambda key: (-windows[key], key[0], key[1] or 0))
    (source, point), total = ranked[0], windows.total()
    compacts = f"compacts at {rounded(point)} tokens" if point else "does not compact"
    note = f"With no plugin, Claude Code {compacts}"
    if len(windows) == 1:
        return f"{note} ({_SOURCES[source]})."
    note += f" in {windows[ranked[0]]:,} of {total:,} sessions ({_SOURCES[source]})"
    assumed = sum(windows[key] for key in ranked[1:] if key[0] == _ASSUMED)
    if assumed:
        return f"{note}; the point is assumed in {assumed:,} of the others."
    return f"{note}; the others go by their own."


def windows_json(windows: WindowCounts) -> list[dict[str, Any]]:
    return [
        {"source": source, "compacts_at": point, "sessions": sessions}
        for (source, point), sessions in windows.most_common()
    ]


def _work_out(ledger: index.Index, sessions: list[str], weights: Weights, stamp: str) -> bool:
    # Imported here, since a report with nothing new has no need of the cost model.
    from tokeneconomizer.cost import receipt

    try:
        for start in range(0, len(sessions), _SESSIONS_AT_ONCE):
            if start and ledger.out_of_time():
                return False
            some = sessions[start : start + _SESSIONS_AT_ONCE]
            ledger.write(partial(receipt.keep, ledger, some, weights, stamp))
    except index.Busy:
        return False
    return True
