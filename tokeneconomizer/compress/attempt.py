"""Running the filters that suit one output, the most specific first."""

from __future__ import annotations

from tokeneconomizer.compress import filters, rulefiles, select
from tokeneconomizer.compress.run import Run, Short

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.compress.decision import Decision
    from tokeneconomizer.shell.command import Line

_RUNNER_BANNERS = ("> ", "$ ", "yarn run v")


class Attempt:
    """Names the filter in `decision` before it runs, so that a fault can be laid at its door."""

    def __init__(
        self, decision: Decision, line: Line, output: str, exit_code: int, project: str
    ) -> None:
        self._decision, self._line, self._project = decision, line, project
        self._run = Run(line.real[0][0], output, exit_code)

    def shorten(self, *, tight: bool = False) -> Short | None:
        run, main = self._run, self._line.main
        run.tight = tight
        if main and (short := self._by_user_rule()):
            return short
        if select.is_search(self._line):
            return self._general("listing", run)
        if select.is_html(run.text):
            return None
        if select.is_json(run.text):
            return self._general("json", run)

        own = select.by_command(main) if main else None
        runs_tasks = main is not None and select.runs_tasks(main)
        names = select.by_content(run.text + "\n") if runs_tasks else []
        if own and own not in names:
            names.append(own)
        short = self._in_turn(names)
        if short and tight:
            folded = filters.load("logs").shorten(Run(run.command, short.text, run.exit_code))
            return _both(short, folded) if folded else short
        if short:
            return _without_banner(short) if runs_tasks and short.all_passed else short
        self._decision.filter = own
        if (own and not runs_tasks) or "\n@@ -" in run.text:
            return None  # what a tool's own filter does not recognise passes whole, as diffs do
        return self._general("logs", run)

    def _by_user_rule(self) -> Short | None:
        rules, self._decision.fault = rulefiles.of_user(self._project)
        if not rules:
            return None
        from tokeneconomizer.compress.rule import TimeLimit

        with TimeLimit(len(self._run.raw)) as limit:
            for rule in rules:
                self._decision.filter = limit.culprit = rule.name
                if rule.matches(self._run.command) and rule.applies(self._run):
                    return rule.shorten(self._run)
        self._decision.filter = None
        return None

    def _general(self, name: str, run: Run) -> Short | None:
        before, self._decision.filter = self._decision.filter, name
        short = filters.load(name).shorten(run)
        if short is None:
            self._decision.filter = before
        return short

    def _in_turn(self, names: list[str]) -> Short | None:
        """Each filter gets what the one before it left: `make check` may run several tools."""
        run, used = self._run, []
        result = Short([], "progress", all_passed=True) if run.lost_progress else None
        for name in names:
            self._decision.filter = name
            short = filters.load(name).shorten(run)
            if short and short.text.split() != run.text.split():
                used.append(name)
                result = _both(result, short) if result else short
                run = Run(run.command, short.text, run.exit_code, tight=run.tight)
        self._decision.filter = "+".join(used)
        return result if used else None


def _both(first: Short, second: Short) -> Short:
    parts = (part for short in (first, second) for part in short.left_out.split(", ") if part)
    left_out = ", ".join(dict.fromkeys(parts))
    return Short([second.text], left_out, all_passed=first.all_passed and second.all_passed)


def _without_banner(short: Short) -> Short:
    """Without npm's, pnpm's or yarn's echo of the script, which a passing run has no need of."""
    lines = short.text.split("\n")
    start = next((n for n, line in enumerate(lines) if not line.startswith(_RUNNER_BANNERS)), 0)
    return Short(lines[start:], short.left_out, all_passed=True)
