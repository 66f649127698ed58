from dataclasses import dataclass

from tokeneconomizer._compat.host_conversation import IMAGE_BYTES
from tokeneconomizer._compat.report_audit_carry import Carried
from tokeneconomizer.cost.requests import Request
from tokeneconomizer.cost.results import Sorter, name_of
from tokeneconomizer.cost.trace import COMMAND, FILE, LOOPS, TOOL, Account, Item
from tokeneconomizer.host.tool_result import ToolResult

__all__ = ["COMMAND", "FILE", "TOOL", "Outputs", "Turn", "name_of"]


@dataclass
class Turn:
    request: Request
    typed: bool
    calls: int = 0
    looping_calls: int = 0
    loop: Account | None = None

    @property
    def wasted_on(self) -> Account | None:
        return self.loop if self.looping_calls == self.calls else None


class Outputs:
    def __init__(self) -> None:
        self._sorter = Sorter()
        self._sorted: list[tuple[Item, Carried, Turn | None]] = []

    def prompted(self) -> None:
        self._sorter.prompted()
        self._sorted = []

    def compacted(self) -> None:
        self._sorter.compacted()

    def sort(self, result: ToolResult, turn: Turn | None, kind: str, name: str) -> Carried:
        counted = bool(turn and turn.request.in_period)
        item, thing = Item(("", "", ""), 0), Carried(result.host_bytes, None, counted)
        thing.size += result.images * IMAGE_BYTES
        self._sorter.sort(result, item, kind, name)
        self._sorted.append((item, thing, turn))
        for each, carried, asker in self._sorted:
            if asker and each.account[0] == LOOPS and carried.account != each.account:
                asker.looping_calls, asker.loop = asker.looping_calls + 1, each.account
            carried.account = each.account
        return thing
