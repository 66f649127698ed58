from tokeneconomizer._compat.compress_decision import Decision
from tokeneconomizer.compress import rulefiles
from tokeneconomizer.compress.attempt import Shortener
from tokeneconomizer.compress.run import Short
from tokeneconomizer.shell.command import Line


class Attempt(Shortener):
    def __init__(
        self, decision: Decision, line: Line, output: str, exit_code: int, project: str
    ) -> None:
        rules, self._fault = rulefiles.users_tables(project)
        super().__init__(line, output, exit_code, rules)
        self._decision = decision

    def shorten(self, *, tight: bool = False) -> Short | None:
        try:
            return super().shorten(tight=tight)
        finally:
            self._decision.filter = self.filter
            self._decision.fault = self._fault if self._line.main else None
