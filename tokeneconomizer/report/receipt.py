"""What the plugin avoided, net, by mechanism. cost/receipt.py works out each session's part."""

from functools import partial
from typing import Any, NamedTuple

from tokeneconomizer.base import process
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
    """Of a period, or of one `session`. It is not `complete` if the index's deadline came first."""

    def __init__(
        self,
        ledger: index.Index,
        selection: sums.Selection,
        weights: Weights,
        session: str | None = None,
    ) -> None:
        stamp = f"{process.code_checksum('cost')}:{sorted(vars(weights).items())}"
        due = [each for each in receipts.due(ledger, selection, stamp) if session in (None, each)]
        self.complete = not due or _work_out(ledger, due, weights, stamp)
        found = receipts.sums(ledger, selection, session)
        names = [name for name in LINES if name in found or name != UNKNOWN_LINE]
        self.lines = {name: Line(*found.get(name, ())) for name in names}
        self.total = Line(*map(sum, zip(*self.lines.values(), strict=True)))
        self._unknown = [name for name in _NOT_REPLAYED if self.lines[name].times]

    @property
    def caveat(self) -> str:
        left_out = " The net leaves out what is unknown, since one session cannot show it."
        return _CAVEAT + left_out * bool(self._unknown)

    def sentence(self, used: str) -> str:
        """`used` is how many effective tokens were used, and when."""
        if not any(self.total):
            return f"You used {used}, and the plugin avoided none."
        if self._unknown and not any(self.total[1:]):
            return f"You used {used}, and what the plugin avoided is unknown."
        least, most = map(_figure, self.total.range)
        if self.total.likely < 0:
            most, least = (_figure(-tokens) for tokens in self.total.range)
            effect = f"cost an estimated {_figure(-self.total.likely)} of them"
        else:
            effect = f"avoided an estimated {_figure(self.total.likely)} more"
        span = f" ({least} to {most})" * (least != most)
        return f"You used {used}, and the plugin {effect}, net{span}."

    def table(self) -> DataTable:
        def cells(line: Line) -> list[str]:
            return [f"{'~' * bool(line.likely)}{_figure(line.likely)}", *map(_figure, line.range)]

        table = DataTable(["Avoided by", "Times", "Effective", "Least", "Most"])
        for name, line in self.lines.items():
            if name in self._unknown:
                table.add(LINES[name], line.times, UNKNOWN, "-", "-")
            elif any(line):
                table.add(LINES[name], line.times, *cells(line))
        table.footer = ["Net", "", *cells(self.total)]
        return table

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
        }


def _figure(tokens: float) -> str:
    """An estimate has three digits at most."""
    return f"{round(float(f'{tokens:.3g}')):,}"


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
