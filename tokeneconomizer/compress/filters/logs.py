"""Output of any command: no colour, no progress, and runs of similar log lines folded.

Only lines that look like a log's are folded, since similar lines of anything else may be data.
"""

import re
from itertools import groupby

from tokeneconomizer.compress.run import Run, Short
from tokeneconomizer.compress.terminal import is_alarming

_MIN_SIMILAR = 10
_MIN_UNMARKED = 50  # of lines such as "Processing item 7", and of lines that may report trouble
_MIN_GAP = 3
_MAX_LINE = 1_000
_MOST_STATUSES = 6
_LARGE_AMOUNT = 50  # among amounts like this, a zero is news

_STAMP = re.compile(
    r"(?:[\w.-]{1,40} +\| |[\d.:a-f]{3,39} - \S+ )?(?:time=|ts=)?[\[\"]?"
    r"(?:\d{2,4}[-/]\w{2,3}[-/]\d{2,4}[ T:]|[A-Z][a-z]{2} [ \d]\d )?"
    r"\d\d:\d\d:\d\d(?:[.,]\d{3,9})?(?:Z| ?[+-]\d\d:?\d\d)?[\]\"]?:? "
)
_LEVEL = re.compile(r"(?:[\w.-]{1,40} +\| )?\[?(?:INFO|DEBUG|TRACE|WARN|WARNING|info|debug)[\]: ]")
_STEP = re.compile(r"(?:\[ *\d+/\d+\] )?[A-Za-z]{2,}(?:ing|ed) ")
# A time alone does not make a log: a reading or a payment has one too. A log's line also has a
# level, a request, a process or something that happened.
_EVENT = re.compile(
    r"(?i:\b(?:info|debug|trace|notice|warn|warning|error|ok)\b)|\b(?:GET|POST|PUT|HEAD|DELETE) /|"
    r"\w\[\d+\]: |[a-z]{2}(?:ing|ed)(?: |$|\.)"
)
_WORDS = re.compile(r"[A-Za-z]{2}[^ ]{0,200} [^A-Za-z]{0,200}[A-Za-z]{2}")
_VALUE = re.compile(r"\b([^\W\d]*\d[\w.]*)")
_AMOUNT = re.compile(r"(\d{1,15}(?:\.\d+)?)[A-Za-z]{0,3}\.?")
_SEVERE = re.compile(r'\b(?:ERROR|FATAL|CRITICAL|PANIC|SEVERE)\b|(?:=|\[)error\b|" [45]\d\d\b')
_PERCENT = re.compile(r"(\d{1,3})(?:\.\d{1,9})? ?%")
_BAR = re.compile(r"\|[ #█-▏]{5}|\[[ #=>.-]{5}|[█━#]{5}|\dK \.{10}|(?i:progress|download|\beta\b)")


def shorten(run: Run) -> Short | None:
    lines = _without_progress(run.lines) if "%" in run.text else run.lines
    left_out = ["progress"] if run.lost_progress or len(lines) < len(run.lines) else []
    if hidden := _similar(lines, succeeded=not run.exit_code):
        folded = _fold(lines, hidden)
        left_out += ["similar lines"] if len(folded) < len(lines) else []
        lines = folded
    return Short(lines, ", ".join(left_out)) if left_out or "\x1b" in run.raw else None


def _without_progress(lines: list[str]) -> list[str]:
    """Of a bar that is drawn on a new line each time, only the last drawing."""
    kept: list[str] = []
    for label, group in groupby(lines, key=_bar_label):
        frames = list(group)
        percents = [int(found[1]) for line in frames if (found := _PERCENT.search(line))]
        is_bar = label is not None and len(frames) >= _MIN_SIMILAR and percents == sorted(percents)
        kept += frames[-1:] if is_bar else frames
    return kept


def _bar_label(line: str) -> str | None:
    if "%" not in line or not _PERCENT.search(line) or not _BAR.search(line) or is_alarming(line):
        return None
    return "".join(filter(str.isalpha, _VALUE.sub("", line)))


def _similar(lines: list[str], *, succeeded: bool) -> set[int]:
    """The numbers of the lines that say nothing that the lines which stay do not."""
    kinds: dict[tuple[bool, str], list[tuple[int, list[str]]]] = {}
    for number, line in enumerate(lines):
        if len(line) > _MAX_LINE:
            continue
        stamp = _STAMP.match(line)
        marked = bool(stamp or _LEVEL.match(line))
        if marked or (succeeded and _STEP.match(line)):
            message = line[stamp.end() :] if stamp else line
            # An error is like another only if it is the same, word for word.
            parts = [message] if _SEVERE.search(message) else _VALUE.split(message)
            kinds.setdefault((marked, "\0".join(parts[::2])), []).append((number, parts[1::2]))

    hidden: set[int] = set()
    routine: set[int] = set()
    for (marked, template), members in kinds.items():
        least = _MIN_SIMILAR if marked and not is_alarming(template) else _MIN_UNMARKED
        is_log = len(members) >= least and _EVENT.search(lines[members[0][0]])
        if is_log and _WORDS.search(template):
            numbers = [number for number, _ in members]
            routine.update(numbers)
            rare = {numbers[n] for n in _unusual([values for _, values in members])}
            hidden.update(set(numbers[1:-1]) - rare)
    # The line before a rare one says what was going on.
    return {number for number in hidden if number + 1 in routine}


def _unusual(rows: list[list[str]]) -> set[int]:
    """The rows with a value that few others have, or an amount far from the rest."""
    found: set[int] = set()
    few = max(len(rows) // 20, 2)
    for column in zip(*rows, strict=True):
        places: dict[str, list[int]] = {}
        for row, value in enumerate(column):
            places.setdefault(value, []).append(row)
        if max(map(len, places.values())) > len(rows) // 2:  # a status, with one usual value
            for each in places.values():
                found.update(each if len(each) <= few else each[:1])
            continue
        if len(places) <= max(few, _MOST_STATUSES):  # a status, with several usual values
            rare = min(few, len(rows) // len(places) // 4)
            found.update(row for each in places.values() if len(each) <= rare for row in each)
        amounts = [float(amount[1]) for value in column if (amount := _AMOUNT.fullmatch(value))]
        if len(amounts) == len(rows):
            usual = sorted(amounts)[(len(rows) - 1) * 9 // 10]
            found.update(row for row, amount in enumerate(amounts) if amount > 3 * usual)
            if amounts.count(0) <= few and usual > _LARGE_AMOUNT:  # "wrote 0 rows"
                found.update(row for row, amount in enumerate(amounts) if not amount)
    return found


def _fold(lines: list[str], hidden: set[int]) -> list[str]:
    kept: list[str] = []
    for is_hidden, group in groupby(range(len(lines)), key=hidden.__contains__):
        run = [lines[number] for number in group]
        kept += [f"[... {len(run):,} similar lines]"] if is_hidden and len(run) >= _MIN_GAP else run
    return kept
