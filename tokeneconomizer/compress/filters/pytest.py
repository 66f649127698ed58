"""pytest: the verdict, every failure, and whatever else was printed or asked for."""

import re

from tokeneconomizer.compress.run import Run, Short
from tokeneconomizer.host.limits import FAILURE_CHARS

_SUMMARY = re.compile(
    r"(?:=+ )?((?:no tests ran|\d+ [a-z]+(?: [a-z]+)?(?:, \d+ [a-z]+(?: [a-z]+)?)*)"
    r" in [\d.]+ ?s(?:econds)?(?: \([\d:]+\))?)(?: =+)?"
)
_HEADER = re.compile(
    r"platform \w+ -- Python|(?:cachedir|rootdir|configfile|inifile|testpaths|plugins|asyncio|"
    r"django|benchmark|metadata|timeout(?: method| func_only)?|created): |hypothesis profile |"
    r"\d+ workers? \[\d+ items?\]$|scheduling tests via |gw\d+ [I\[]|bringing up nodes\.\.\.$|"
    r"(?:collecting \.\.\. )?collect(?:ed|ing) \d+ items?(?: / \d+ [a-z]+)* *$|collecting \.\.\. *$"
)
_COLLECTED = re.compile(r"collected (\d+) item|workers? \[(\d+) item")
_DOTS = re.compile(r"(?:\S+\.\w+ )?([.sxXFERu,]+)")
_RESULTS = "PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS"
_RESULT_LAST = re.compile(rf"(?=\S+::)(.+?) ({_RESULTS})(?: \(.*\))?")
_RESULT_FIRST = re.compile(rf"\[gw\d+\] (?:\[[ \d%/]+\] )?({_RESULTS}) (.+)")
_PERCENT = re.compile(r"\[ *\d+(?:%|/\d+)\]")
_SECTIONS = ("FAILURES", "ERRORS", "PASSES", "XFAILURES", "XPASSES", "short test summary info")
_RAN = ("passed", "failed", "skipped", "xfailed", "xpassed", "deselected", "error", "errors")
_CONTEXT_LINES = 3  # of a function's source, above the line that failed
_FEW_SKIPS = 10


def shorten(run: Run) -> Short | None:
    if run.command.has("--collect-only", "--co", "--fixtures", "--setup-plan", "--help", "-h"):
        return None
    summaries = [found[1] for line in run.lines if (found := _SUMMARY.fullmatch(line))]
    counts = [_counts(summary) for summary in summaries]
    failed = any(each.keys() & {"failed", "error", "errors"} for each in counts)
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


def _without_percent(line: str) -> str:
    before, bracket, after = line.rpartition("[")
    return (before if _PERCENT.fullmatch(bracket + after) else line).rstrip()


class _Report:
    """Reads a run section by section, and collects the lines to keep."""

    def __init__(self, run: Run, *, finished: bool, failed: bool) -> None:
        self.kept: list[str] = []
        self.saw_failure = self.dropped_skips = False
        self._tight, self._finished, self._failed = run.tight, finished, failed
        self._many_skips = run.text.count("SKIPPED") + run.text.count("XFAIL") > _FEW_SKIPS
        self._listed = {
            line.partition(" ")[2].partition(" - ")[0]
            for line in run.lines
            if line.startswith(("FAILED ", "ERROR "))
        }
        # `pytest -s` and xdist print a test's name on one line and its result on another.
        self._with_result = {
            found[2].rstrip() for line in run.lines if (found := _RESULT_FIRST.fullmatch(line))
        }
        self._section = "start"
        self._source: list[str] = []
        self._captured = False
        for line in run.lines:
            self._read(line)
        self.kept += self._source

    def _read(self, line: str) -> None:
        title = _title(line, "=")
        if summary := _SUMMARY.fullmatch(line):
            self._heading(summary[1])
            self._section = "start"
        elif title == "test session starts":
            self._section = "start"
        elif title and (title in _SECTIONS or not self._captured):
            self._heading(f"= {title} =")
            self._section, self._captured = title, False
            self.saw_failure |= title in ("FAILURES", "ERRORS")
        elif stop := _title(line, "!"):
            self._heading(f"! {stop} !")
            self.saw_failure = True
        elif self._section in ("FAILURES", "ERRORS", "XFAILURES") or self._in_cut_failure(line):
            self._failure(line)
        elif self._section == "start":
            self._progress(line)
        elif line.startswith(("FAILED ", "ERROR ")):
            self.kept.append(line)
            self.saw_failure = True
        elif line.strip(" -") and not line.startswith(("-- Docs: https://docs.pytest", "PASSED ")):
            self.kept.append(line)

    def _heading(self, line: str) -> None:
        self.kept += self._source
        self._source = []
        if self.kept and self.kept[-1][:2] == "= " and self.kept[-1][2:-2] == self._section:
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
        if not bare or bare in self._with_result or bare == "PASSED" or _HEADER.match(line):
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
            if line.strip(" ^~"):
                self._source.append(line)
        elif line.rstrip() != "E" and not line.startswith("[gw"):
            if line.startswith(">"):
                del self._source[: len(self._source) if self._tight else -_CONTEXT_LINES]
            self.kept += self._source
            self._source = []
            is_argument = line.partition(" = ")[0].isidentifier() and " = " in line
            if not (self._tight and is_argument):
                self.kept.append(line.rstrip())
