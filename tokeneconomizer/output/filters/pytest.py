"""pytest: the verdict, every failure, and whatever else was printed or asked for."""

import re
from collections.abc import Iterator

from tokeneconomizer.claude.limits import FAILURE_CHARS
from tokeneconomizer.output import causes
from tokeneconomizer.output.run import FEW_SKIPS, Run, Short, by_stretch, without_noise
from tokeneconomizer.output.shell.command import Simple
from tokeneconomizer.output.tracebacks import FailureBlock, by_cause, counted

_SUMMARY = re.compile(
    r"(?:=+ )?((?:no tests ran|\d{1,9} [a-z]+(?: [a-z]+)?(?:, \d{1,9} [a-z]+(?: [a-z]+)?)*)"
    r" in [\d.]+ ?s(?:econds)?(?: \([\d:]+\))?)(?: =+)?"
)
LAST = re.compile(rf"{_SUMMARY.pattern}$")
_STARTS = re.compile(r"=+ test session starts =+$")
_FAILURES_START = re.compile(r"=+ (?:FAILURES|ERRORS) =+$")
_HEADER = re.compile(
    r"platform \w+ -- Python|(?:cachedir|rootdir|configfile|inifile|testpaths|plugins|asyncio|"
    r"django|benchmark|metadata|timeout(?: method| func_only)?|created): |hypothesis profile |"
    r"\d+ workers? \[\d+ items?\]$|gw\d+ [I\[]|collecting \.\.\. *$|"
    r"(?:collecting \.\.\. )?collect(?:ed|ing) \d+ items?(?: / \d+ [a-z]+)* *$"
)
_XDIST = ("scheduling tests via ", "bringing up nodes...")
_COLLECTED = re.compile(r"collected (\d{1,9}) item|workers? \[(\d{1,9}) item")
_DOTS = re.compile(r"(?:\S+\.\w+ )?([.sxXFERu,]+)")
_RESULTS = "PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS"
_RESULT_LAST = re.compile(rf"(?=\S+::)(.+?) ({_RESULTS})( \(.{{0,300}}\))?")
_RESULT_FIRST = re.compile(rf"\[gw\d+\] (?:\[[ \d%/]+\] )?({_RESULTS}) (.+)")
_PERCENT = re.compile(r"\[ *\d+(?:%|/\d+)\]")
_WITH_BLOCKS = ("FAILURES", "ERRORS", "PASSES", "XFAILURES", "XPASSES")
_SECTIONS = (*_WITH_BLOCKS, "short test summary info")
_LISTED = ("FAILED ", "ERROR ")
_FAILED = {"failed", "error", "errors", "subtests failed"}
_RAN = ("passed", "failed", "skipped", "xfailed", "xpassed", "deselected", "error", "errors")
_STOPS = ("Interrupted", "stopping after", "KeyboardInterrupt", "_pytest.outcomes.Exit", "xdist.")
_LEAST_WIDTH = 40  # pytest draws no narrower heading
_LONG_LIST_CHARS = 3_000


def opening(command: Simple) -> re.Pattern[str]:
    return _FAILURES_START if command.has("-q", "-qq", "--quiet") else _STARTS


def shorten(run: Run) -> Short | None:
    summaries = [found[1] for line in run.lines if (found := _SUMMARY.fullmatch(line))]
    counts = [_counts(summary) for summary in summaries]
    failed = any(each.keys() & _FAILED for each in counts)
    collected = sum(int(plain or spread) for plain, spread in _COLLECTED.findall(run.text))
    ran = sum(each.get(outcome, 0) for each in counts for outcome in _RAN)
    # With no summary of all its tests, the run broke off, and a summary is some test's print.
    finished = bool(summaries) and (failed or ran >= collected)
    if not finished and not (run.exit_code and collected and len(run.text) > FAILURE_CHARS):
        return None

    report = _Report(run, finished=finished, failed=failed, ran=ran)
    passed = finished and not failed and all("passed" in each for each in counts)
    left_out = ["passing tests and source context" if failed else "the header and test progress"]
    left_out += ["skipped tests' names"] if report.counted_skips else []
    left_out += ["details of failures with one cause"] if report.grouped else []
    is_plain = not (report.saw_failure or report.saw_skip or report.has_surplus)
    return Short(report.kept, ", ".join(left_out), all_passed=passed and is_plain)


def _counts(summary: str) -> dict[str, int]:
    parts = (part.split() for part in summary.rpartition(" in ")[0].split(", "))
    return {" ".join(words): int(count) for count, *words in parts if count.isdigit()}


def _title(line: str, rule: str) -> str:
    """The TITLE of a line such as `=== TITLE ===`, or ""."""
    if line.startswith(rule) and line.endswith(rule):
        inner = line.strip(rule)
        if inner[:1] == inner[-1:] == " ":
            return inner.strip()
    return ""


def _test_of(listed: str) -> str:
    """The TEST of `FAILED TEST - message`. Its parameters may hold a dash too."""
    rest = listed.partition(" ")[2]
    test = rest.partition(" - ")[0]
    return "".join(rest.partition("]")[:2]) if "[" in test and "]" not in test else test


def _without_percent(line: str) -> str:
    before, bracket, after = line.rpartition("[")
    return (before if _PERCENT.fullmatch(bracket + after) else line).rstrip()


def _marks(line: str) -> int:
    """How many tests a line of progress stands for, where nothing but its marks says so."""
    bare = _without_percent(line)
    return len(dots[1]) if (dots := _DOTS.fullmatch(bare)) else bare.endswith("PASSED")


def _as_skip(line: str) -> str:
    """Such as `SKIPPED (no database)`, where the line is a skipped test's."""
    if "SKIPPED" not in line and "XFAIL" not in line:
        return ""  # nearly all are passes, which need not be parsed again
    bare = _without_percent(line)
    if found := _RESULT_FIRST.fullmatch(bare):
        result = found[1]
    else:
        result = found[2] + (found[3] or "") if (found := _RESULT_LAST.fullmatch(bare)) else ""
    return result if result.startswith(("SKIPPED", "XFAIL")) else ""


def _parts_runs(line: str) -> bool:
    return bool(_STARTS.match(line) or _SUMMARY.fullmatch(line))


def _failures_of_each_run(lines: list[str]) -> Iterator[list[str]]:
    """The tests that each run's summary lists. In another run, the same name is another test."""
    listed: list[str] = []
    for line in lines:
        if line.startswith(_LISTED):
            listed.append(_test_of(line))
        elif _parts_runs(line):
            yield listed
            listed = []
    yield listed


class _Report:
    """Reads a run section by section, and collects the lines to keep."""

    def __init__(self, run: Run, *, finished: bool, failed: bool, ran: int) -> None:
        self.kept: list[str] = []
        self.saw_failure = self.saw_skip = self.grouped = False
        self.counted_skips = False
        # With more marks than tests, some are what a test printed.
        self.has_surplus = finished and sum(map(_marks, run.lines)) > ran
        self._tight, self._finished, self._failed = run.tight, finished, failed
        self._with_locals = run.command.has("-l", "--showlocals") and not run.tight
        self._many_skips = run.text.count("SKIPPED") + run.text.count("XFAIL") > FEW_SKIPS
        self._lists = _failures_of_each_run(run.lines)
        self._start_run()
        # xdist names a test once when it starts, and again with its result.
        self._with_result = {
            found[2].rstrip() for line in run.lines if (found := _RESULT_FIRST.fullmatch(line))
        }
        self._has_header = any(map(_STARTS.match, run.lines))
        self._section = "outside" if self._has_header else "start"
        self._body: list[str] = []
        self._in_header = self._captured = False
        self._summaries_left = sum(1 for line in run.lines if _SUMMARY.fullmatch(line))
        for line in run.lines:
            self._read(line)
            if _parts_runs(line):
                self._start_run()
        self._close()

    def _start_run(self) -> None:
        self._listed = next(self._lists)
        self._is_listed, self._named, self._has_blocks = set(self._listed), set[str](), False

    def _read(self, line: str) -> None:
        title = _title(line, "=")
        summary = _SUMMARY.fullmatch(line)
        self._summaries_left -= bool(summary)
        if summary and self._captured and self._summaries_left and line[0] != "=":
            self._body.append(line)  # a test printed it
        elif summary:
            self._open("outside" if self._has_header and line[0] == "=" else "start")
            self.kept.append(summary[1])
        elif title == "test session starts":
            self._open("start")
            self._in_header = True
        elif title in _SECTIONS or (title and not self._captured and self._section != "outside"):
            self._open(title)
            self.saw_failure |= title in ("FAILURES", "ERRORS")
        elif (stop := _title(line, "!")).startswith(_STOPS):
            self._open("stopped")
            self.kept.append(f"! {stop} !")
            self.saw_failure = True
        else:
            if self._section == "start" and self._failed and line.startswith((">   ", "E   ")):
                self._open("cut")  # `| tail` can start in the middle of the failures
            self._captured |= _title(line, "-").startswith("Captured ")
            self._body.append(line)

    def _open(self, section: str) -> None:
        self._close()
        self._section, self._body, self._captured = section, [], False

    def _close(self) -> None:
        section, body = self._section, self._body
        if section == "outside":
            self.kept += body
        elif section == "start":
            self.kept += self._progress(body)
        else:
            with_blocks = section in (*_WITH_BLOCKS, "cut")
            lines = self._blocks(body) if with_blocks else self._table(body)
            has_title = section not in ("cut", "stopped") and (lines or section not in _SECTIONS)
            self.kept += [f"= {section} =", *lines] if has_title else lines

    def _progress(self, body: list[str]) -> list[str]:
        kept = without_noise(body, self._is_progress, _as_skip)
        return [_without_percent(line) if _is_result(line) else line for line in kept]

    def _is_progress(self, line: str) -> bool:
        bare = _without_percent(line)
        if self._in_header:
            # What follows the count was printed by the tests' own code.
            self._in_header = not line.startswith("collect")
            if _HEADER.match(line):
                return True
        if not bare or bare in self._with_result or line.startswith(_XDIST):
            return True
        if "::" in line and " SUBPASSED" in line:
            return True
        is_sure = bare != line.rstrip() or not self.has_surplus
        if bare == "PASSED":
            return is_sure
        if dots := _DOTS.fullmatch(bare):
            if "F" in dots[1] or "E" in dots[1]:
                self.saw_failure = True
                return self._finished and bool(self._listed) and is_sure
            self.saw_skip |= bool(dots[1].strip("."))
            return bare != line.rstrip() or ("." in dots[1] and is_sure)
        if found := _RESULT_FIRST.fullmatch(bare):
            return self._is_noise(found[2], found[1])
        if found := _RESULT_LAST.fullmatch(bare):
            return self._is_noise(found[1], found[2])
        return False

    def _is_noise(self, test: str, result: str) -> bool:
        if result in ("FAILED", "ERROR"):
            self.saw_failure = True
            return test in self._is_listed
        # What follows the name, outside its parameters, is something that the test printed.
        is_name = " " not in test or test.endswith("]") or " <- " in test
        if result in ("SKIPPED", "XFAIL") and self._many_skips and is_name:
            self.saw_skip = self.counted_skips = True
            return True
        return result == "PASSED" and is_name

    def _blocks(self, body: list[str]) -> list[str]:
        blocks: list[tuple[str, list[str], list[str]]] = [("", [], [])]
        for line in body:
            _, traceback, captured = blocks[-1]
            is_print = captured and len(line) < _LEAST_WIDTH
            if (name := _title(line, "_")) and "_ _" not in name and not is_print:
                blocks.append((name, [], []))
            elif (stream := _title(line, "-")).startswith("Captured "):
                captured.append(f"- {stream} -")
            else:
                (captured or traceback).append(line)
        failures = []
        for name, traceback, captured in blocks:
            failures.append(FailureBlock(name, tight=self._tight, with_locals=self._with_locals))
            failures[-1].read(traceback, captured)
        if self._section not in ("FAILURES", "ERRORS", "cut"):
            return [line for failure in failures for line in failure.shown]
        lines, named = by_cause(failures[1:], self._listed, tight=self._tight)
        self._named |= named
        self.grouped |= bool(named)
        self._has_blocks |= len(failures) > 1
        untitled = failures[0].shown
        return (counted(untitled) if self._section == "FAILURES" else untitled) + lines

    def _table(self, body: list[str]) -> list[str]:
        """Any other section: the list of failures, warnings, coverage, durations."""
        lines = without_noise(body, lambda line: line.startswith("-- Docs: https://docs.pytest"))
        return by_stretch(lines, lambda line: line.startswith(_LISTED), self._failures)

    def _failures(self, lines: list[str]) -> list[str]:
        """The summary's lines, but for the tests that are named below their cause."""
        self.saw_failure = True
        kept: list[str] = []
        by_message: dict[tuple[str, str], list[str]] = {}
        listed = [line for line in lines if _test_of(line) not in self._named]
        is_long = sum(map(len, listed)) > _LONG_LIST_CHARS
        for line in listed:
            result, test = line.partition(" ")[0], _test_of(line)
            message = "" if self._tight and self._has_blocks else line.partition(test or " ")[2]
            if is_long and "::" in test:
                by_message.setdefault((result, message), []).append(test)
            else:
                kept.append(f"{result} {test}{message}")
        for (result, message), tests in by_message.items():
            if len(tests) < causes.MIN_GROUP:
                kept += [f"{result} {test}{message}" for test in tests]
            else:
                kept += [f"{len(tests):,} {result}{message}", *causes.names(tests)]
                self.grouped = True
        return kept


def _is_result(line: str) -> bool:
    bare = _without_percent(line)
    return any(pattern.fullmatch(bare) for pattern in (_RESULT_LAST, _DOTS))
