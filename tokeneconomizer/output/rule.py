"""Applying a declarative filter. Its fields are described in ruleformat.py."""

import _signal  # type: ignore[import-not-found]  # `signal` takes long to import
import re
import sys
import time

from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import plural
from tokeneconomizer.output import select
from tokeneconomizer.output.run import Run, Short
from tokeneconomizer.output.shell.command import Simple

SECONDS, SECONDS_PER_MB = 0.25, 0.5  # of processor time, for all of a user's filters together
_LOOK_SECONDS = 0.05
# Windows never sends SIGTERM itself, so it is free for this.
_TIMER_SIGNAL = _signal.SIGTERM if sys.platform == "win32" else _signal.SIGVTALRM


class Rule:
    def __init__(self, name: str, table: Json) -> None:
        self.name, self.table = name, table

    def matches(self, command: Simple) -> bool:
        forms = (command.text, " ".join(command.words))
        return any(re.search(self.table["match"], form) for form in forms)

    def applies(self, run: Run) -> bool:
        if self.table.get("when") == ("success" if run.exit_code else "failure"):
            return False
        unless = self.table.get("unless")
        return not (unless and any(map(re.compile(unless).search, run.lines)))

    def shorten(self, run: Run) -> Short:
        table, lines = self.table, run.lines
        keep = [re.compile(pattern) for pattern in table.get("keep", ())]
        strip = [re.compile(pattern) for pattern in table.get("strip", ())]
        if keep:
            lines = [line for line in lines if any(each.search(line) for each in keep)]
        for pattern in strip:
            lines = [line for line in lines if not pattern.search(line)]
        for step in table.get("replace", ()):
            pattern = re.compile(step["pattern"])
            lines = [pattern.sub(step["with"], line) for line in lines]
        if (limit := table.get("limit")) and len(lines) > limit:
            gap = f"[... {plural(len(lines) - limit, 'line')}]"
            lines = [*lines[: limit // 2], gap, *lines[limit // 2 - limit :]]
        return Short(lines, table.get("left_out") or f"lines, by the filter {self.name}")


class RuleSet:
    """A file of rules/ as a filter: the first of its rules that applies."""

    def __init__(self, rules: list[Rule]) -> None:
        self._rules = rules

    def shorten(self, run: Run) -> Short | None:
        for rule in self._rules:
            if (rule.matches(run.command) or select.runs_tasks(run.command)) and rule.applies(run):
                return rule.shorten(run)
        return None


class TimeLimit:
    """Raises Fault in its block once the patterns have had their time.

    It counts processor time, which a busy machine does not use up, and leaves the hook's own
    alarm alone. Where there is no such timer, no pattern is run.
    """

    def __init__(self, characters: int) -> None:
        self.seconds = SECONDS + SECONDS_PER_MB * characters / 1e6
        self.filter_name = ""

    def __enter__(self) -> "TimeLimit":
        try:
            self._before = _signal.signal(_TIMER_SIGNAL, self._expire)
            if sys.platform == "win32":
                from tokeneconomizer.base import windows

                self._ends_at = time.process_time() + self.seconds
                self._timer = windows.RepeatingSignal(_TIMER_SIGNAL, _LOOK_SECONDS)
            else:
                _signal.setitimer(_signal.ITIMER_VIRTUAL, self.seconds)
        except (OSError, ValueError):  # a 32-bit Python on Windows, or not the main thread
            raise Fault("filter_failed", "users' filters need a timer that is missing") from None
        return self

    def __exit__(self, *_: object) -> None:
        if sys.platform == "win32":
            self._timer.stop()
        else:
            _signal.setitimer(_signal.ITIMER_VIRTUAL, 0)
        _signal.signal(_TIMER_SIGNAL, self._before)

    def _expire(self, *_: object) -> None:
        if sys.platform == "win32":  # its timer counts the time on the clock, and repeats
            if time.process_time() < self._ends_at:
                return
            self._ends_at = float("inf")
        raise Fault(
            "filter_slow",
            f"the filter {self.filter_name} took over {self.seconds:.2f} s; "
            "look for a repeat inside a repeat, such as (a+)+, in its patterns",
        )
