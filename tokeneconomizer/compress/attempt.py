"""Running the filters that suit one output."""

from __future__ import annotations

from tokeneconomizer.compress import filters, select
from tokeneconomizer.compress.run import Run, Short

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.compress.command import Line
    from tokeneconomizer.compress.decision import Decision


class Attempt:
    def __init__(
        self, decision: Decision, line: Line, output: str, exit_code: int, project: str
    ) -> None:
        self._decision, self._line, self._output, self._exit_code = (
            decision,
            line,
            output,
            exit_code,
        )

    def shorten(self, *, tight: bool = False) -> Short | None:
        main = self._line.main
        if not main or not (name := select.by_command(main)):
            return None
        self._decision.filter = name
        return filters.load(name).shorten(Run(main, self._output, self._exit_code, tight=tight))
