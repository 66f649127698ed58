"""Running the filters that suit one output, the most specific first."""

from collections.abc import Iterable

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.compress import filters, select
from tokeneconomizer.compress.rule import Rule, TimeLimit
from tokeneconomizer.compress.run import Run, Short
from tokeneconomizer.shell.command import Line

_RUNNER_BANNERS = ("> ", "$ ", "yarn run v")


class Shortener:
    """`filter` names each filter before it runs, so that a fault can be laid at its door."""

    def __init__(
        self, line: Line, output: str, exit_code: int, rules: Iterable[tuple[str, Json]]
    ) -> None:
        self.filter: str | None = None
        self._line, self._rules = line, [Rule(*rule) for rule in rules]
        self._run = Run(line.real[0][0], output, exit_code)

    @property
    def may_cut(self) -> bool:
        use = filters.FILTERS.get(self.filter or "")
        return not (use and use.never_cut)

    def shorten(self, *, tight: bool = False) -> Short | None:
        run, main = self._run, self._line.main
        run.tight = tight
        if main and self._rules and (short := self._by_user_rule()):
            return short
        if claiming := filters.by_claim(self._line, run.text):
            return self._by_first([claiming])
        if select.is_html(run.text):
            return None

        own = filters.by_command(main) if main else None
        runs_tasks = main is not None and select.runs_tasks(main)
        names = filters.by_content(run.text + "\n") if runs_tasks else []
        if own and own not in names:
            names.append(own)
        short = self._in_turn(names)
        if short and tight:
            for name in filters.GENERAL:
                folded = filters.load(name).shorten(Run(run.command, short.text, run.exit_code))
                short = _both(short, folded) if folded else short
            return short
        if short:
            return _without_banner(short) if runs_tasks and short.all_passed else short
        self.filter = own
        if (own and not runs_tasks) or "\n@@ -" in run.text:
            return None  # what a tool's own filter does not recognise passes whole, as diffs do
        return self._by_first(filters.GENERAL)

    def _by_user_rule(self) -> Short | None:
        with TimeLimit(len(self._run.raw)) as limit:
            for rule in self._rules:
                self.filter = limit.culprit = rule.name
                if rule.matches(self._run.command) and rule.applies(self._run):
                    return rule.shorten(self._run)
        self.filter = None
        return None

    def _by_first(self, names: list[str]) -> Short | None:
        before = self.filter
        for name in names:
            self.filter = name
            if short := filters.load(name).shorten(self._run):
                return short
        self.filter = before
        return None

    def _in_turn(self, names: list[str]) -> Short | None:
        """Each filter gets what the one before it left: `make check` may run several tools."""
        run, used = self._run, []
        result = Short([], "progress", all_passed=True) if run.lost_progress else None
        for name in names:
            self.filter = name
            short = filters.load(name).shorten(run)
            if short and short.text.split() != run.text.split():
                used.append(name)
                result = _both(result, short) if result else short
                run = Run(run.command, short.text, run.exit_code, tight=run.tight)
        self.filter = "+".join(used)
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
