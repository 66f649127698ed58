"""pytest: the verdict, every failure, and whatever else was printed or asked for."""

import re

from tokeneconomizer.compress.run import FEW_SKIPS, Run, Short
from tokeneconomizer.compress.terminal import is_alarming
from tokeneconomizer.host.limits import FAILURE_CHARS

_SUMMARY = re.compile(
    r"(?:=+ )?((?:no tests ran|\d{1,9} [a-z]+(?: [a-z]+)?(?:, \d{1,9} [a-z]+(?: [a-z]+)?)*)"
    r" in [\d.]+ ?s(?:econds)?(?: \([\d:]+\))?)(?: =+)?"
)
_HEADER = re.compile(
    r"platform \w+ -- Python|(?:cachedir|rootdir|configfile|inifile|testpaths|plugins|asyncio|"
    r"django|benchmark|metadata|timeout(?: method| func_only)?|created): |hypothesis profile |"
    r"\d+ workers? \[\d+ items?\]$|gw\d+ [I\[]|collecting \.\.\. *$|"
    r"(?:collecting \.\.\. )?collect(?:ed|ing) \d+ items?(?: / \d+ [a-z]+)* *$"
)
_XDIST = ("scheduling tests via ", "bringing up nodes...")
_UV_RUN = re.compile(
    r"Using CPython \d|Creating virtual environment at: |(?:Uni|I)nstalled \d+ packages? in \S+$|"
    r" *(?:Building|Built) \S+ @ file:| *Download(?:ing|ed) \S+(?: \([\d.]+[KM]iB\))?$"
)
_COLLECTED = re.compile(r"collected (\d{1,9}) item|workers? \[(\d{1,9}) item")
_DOTS = re.compile(r"(?:\S+\.\w+ )?([.sxXFERu,]+)")
_RESULTS = "PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS"
_RESULT_LAST = re.compile(rf"(?=\S+::)(.+?) ({_RESULTS})(?: \(.{{0,300}}\))?")
_RESULT_FIRST = re.compile(rf"\[gw\d+\] (?:\[[ \d%/]+\] )?({_RESULTS}) (.+)")
_PERCENT = re.compile(r"\[ *\d+(?:%|/\d+)\]")
_WITH_BLOCKS = ("FAILURES", "ERRORS", "PASSES", "XFAILURES", "XPASSES")
_SECTIONS = (*_WITH_BLOCKS, "short test summary info")
_LISTED = ("FAILED ", "ERROR ")
_OWN_FRAMES = ("/_pytest/", "/pluggy/")  # which only --tb=native shows
_FAILED = {"failed", "error", "errors", "subtests failed"}
_RAN = ("passed", "failed", "skipped", "xfailed", "xpassed", "deselected", "error", "errors")
_CONTEXT_LINES = 3  # of a function's source, above the line that failed


def shorten(run: Run) -> Short | None:
    if run.command.has("--collect-only", "--co", "--fixtures", "--setup-plan", "--help", "-h"):
        return None
    summaries = [found[1] for line in run.lines if (found := _SUMMARY.fullmatch(line))]
    counts = [_counts(summary) for summary in summaries]
    failed = any(each.keys() & _FAILED for each in counts)
    collected = sum(int(plain or spread) for plain, spread in _COLLECTED.findall(run.text))
    ran = sum(each.get(outcome, 0) for each in counts for outcome in _RAN)
    # With no summary of all its tests, the run broke off, and a summary is some test's print.
    finished = bool(summaries) and (failed or ran >= collected)
    if not finished and not (run.exit_code and collected and len(run.text) > FAILURE_CHARS):
        return None

    report = _Report(run, finished=finished, failed=failed)
    passed = finished and not failed and all("passed" in each for each in counts)
    return Short(
        report.kept,
        "passing tests and source context" if failed else "the header and test progress",
        all_passed=passed and not report.saw_failure and not report.dropped_skips,
    )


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


class _Report:
    """Reads a run section by section, and collects the lines to keep."""

    def __init__(self, run: Run, *, finished: bool, failed: bool) -> None:
        self.kept: list[str] = []
        self.saw_failure = self.dropped_skips = False
        self._tight, self._finished, self._failed = run.tight, finished, failed
        self._many_skips = run.text.count("SKIPPED") + run.text.count("XFAIL") > FEW_SKIPS
        self._listed = {_test_of(line) for line in run.lines if line.startswith(_LISTED)}
        # xdist names a test once when it starts, and again with its result.
        self._with_result = {
            found[2].rstrip() for line in run.lines if (found := _RESULT_FIRST.fullmatch(line))
        }
        self._section, self._before_tests = "start", "test session starts" in run.text
        self._source: list[str] = []
        self._shown: set[str] = set()  # failing source lines
        self._captured = self._in_header = self._in_own_frame = False
        for line in run.lines:
            self._read(line)
        self.kept += self._source

    def _read(self, line: str) -> None:
        title = _title(line, "=")
        if summary := _SUMMARY.fullmatch(line):
            self._heading(summary[1])
            self._section = "start"
        elif title == "test session starts":
            self._section, self._in_header, self._before_tests = "start", True, False
        elif title and (title in _SECTIONS or not self._captured):
            self._heading(f"= {title} =")
            self._section, self._captured = title, False
            self.saw_failure |= title in ("FAILURES", "ERRORS")
        elif stop := _title(line, "!"):
            self._heading(f"! {stop} !")
            self.saw_failure = True
        elif self._section in _WITH_BLOCKS or self._in_cut_failure(line):
            self._failure(line)
        elif self._section == "start":
            self._progress(line)
        elif line.startswith(_LISTED):
            said_above = self._tight and self._shown
            self.kept.append(f"{line.split()[0]} {_test_of(line)}" if said_above else line)
            self.saw_failure = True
        elif line.strip(" -") and not line.startswith(("-- Docs: https://docs.pytest", "PASSED ")):
            self.kept.append(line)

    def _heading(self, line: str) -> None:
        self.kept += self._source
        self._source = []
        if line[0] not in "_-" and self.kept[-1:] == [f"= {self._section} ="]:
            self.kept.pop()  # a section with nothing in it
        self.kept.append(line)

    def _in_cut_failure(self, line: str) -> bool:
        """`| tail` can start in the middle of the failures."""
        if self._section == "start" and self._failed and line.startswith((">   ", "E   ")):
            self._section = "FAILURES"
            return True
        return False

    def _progress(self, line: str) -> None:
        bare = _without_percent(line)
        self._in_header &= bool(bare)
        if not bare or bare in self._with_result or bare == "PASSED":
            return
        if self._before_tests and not self._failed and _UV_RUN.match(line):
            return
        if line.startswith(_XDIST) or ("::" in line and " SUBPASSED" in line):
            return
        if self._in_header and self._is_header(line):
            return
        if dots := _DOTS.fullmatch(bare):
            if "F" in dots[1] or "E" in dots[1]:
                self.saw_failure = True
                if self._finished and self._listed:
                    return
            elif bare != line.rstrip() or "." in dots[1]:
                return
        elif found := _RESULT_FIRST.fullmatch(bare):
            if self._is_noise(found[2], found[1]):
                return
        elif (found := _RESULT_LAST.fullmatch(bare)) and self._is_noise(found[1], found[2]):
            return
        self.kept.append(bare)

    def _is_header(self, line: str) -> bool:
        if line.startswith("collect"):
            self._in_header = False  # what follows was printed by the tests' own code
        elif self._finished and not self._failed:  # a plugin's seed or setting matters to a failure
            return not is_alarming(line) or bool(_HEADER.match(line))
        return bool(_HEADER.match(line))

    def _is_noise(self, test: str, result: str) -> bool:
        if result in ("FAILED", "ERROR"):
            self.saw_failure = True
            return test in self._listed
        if result in ("SKIPPED", "XFAIL") and self._many_skips:
            self.dropped_skips = True
            return True
        # What follows the name, outside its parameters, is something that the test printed.
        return result == "PASSED" and (" " not in test or test.endswith("]") or " <- " in test)

    def _failure(self, line: str) -> None:
        if line.startswith("_ _ _ ") or not line.strip():
            return
        if (name := _title(line, "_")) and "_ _" not in name:
            self._heading(f"_ {name} _")
            self._captured = False
        elif (stream := _title(line, "-")).startswith("Captured "):
            self._heading(f"- {stream} -")
            self._captured = True
        elif self._captured:
            self.kept.append(line)
        elif line.startswith("    "):
            if line.strip(" ^~") and not self._in_own_frame:
                self._source.append(line)
        else:
            is_frame = line.startswith('  File "')
            self._in_own_frame = is_frame and any(part in line for part in _OWN_FRAMES)
            if line.rstrip() != "E" and not line.startswith("[gw") and not self._in_own_frame:
                self._statement(line.rstrip())

    def _statement(self, line: str) -> None:
        """A line of a failure that is not plain source: what failed, why, where, with what."""
        is_repeat = line in self._shown
        if line.startswith(">   "):
            del self._source[: len(self._source) if self._tight else -_CONTEXT_LINES]
            self._shown.add(line)
        self.kept += self._source
        self._source = []
        is_argument = " = " in line and line.partition(" = ")[0].isidentifier()
        if not (self._tight and (is_argument or is_repeat)):
            self.kept.append(line)
