"""Output of any command: no colour, no progress, and runs of routine log lines folded.

Only lines that are marked as a log's are folded, since similar lines of anything else may be data.
"""

import re
from collections import Counter
from itertools import groupby, pairwise

from tokeneconomizer.output.run import Run, Short
from tokeneconomizer.output.terminal import is_alarming

_MIN_SIMILAR = 10
_MIN_UNMARKED = 50  # of lines such as "Processing item 7"
_MIN_GAP = 3
_MAX_LINE = 1_000
_MOST_STATUSES = 6
_FAR = 3  # an amount this many times the usual one, or a part this small of it, is news
_PAUSE_SECONDS = 2  # the least that counts as a gap in time
_DAY_SECONDS = 86_400

_STAMP = re.compile(
    r"(?:[\w.-]{1,40} +\| |[\d.:a-f]{3,39} - \S+ )?(?:time=|ts=)?[\[\"]?"
    r"(\d{2,4}[-/]\w{2,3}[-/]\d{2,4}[ T:]|[A-Z][a-z]{2} [ \d]\d )?"
    r"(\d\d):(\d\d):(\d\d)(?:[.,]\d{3,9})?(?:Z| ?[+-]\d\d:?\d\d)?[\]\"]?:? "
)
_LEVEL = re.compile(r"(?:[\w.-]{1,40} +\| )?\[?(?:INFO|DEBUG|TRACE|WARN|WARNING|info|debug)[\]: ]")
_STEP = re.compile(r"(?:\[ *\d+/\d+\] )?[A-Za-z]{2,}(?:ing|ed) ")
# A time alone does not make a log: an order or a commit has one too. A log's line also has a
# level, a request or a process.
_EVENT = re.compile(
    r"(?i:\b(?:info|debug|trace|notice|warn|warning|error)\b)|\b(?:GET|POST|PUT|HEAD|DELETE) /|"
    r"\w\[\d+\]: "
)
_WORDS = re.compile(r"[A-Za-z]{2}[^ ]{0,200} [^A-Za-z]{0,200}[A-Za-z]{2}")
_VALUE = re.compile(r"\b([^\W\d]*\d[\w.]*)")
_AMOUNT = re.compile(r"(\d{1,15}(?:\.\d+)?)([A-Za-zµ]{0,3})\.?")
_NUMBERED = re.compile(r"\D*(\d{1,15})(?:\.[A-Za-z]\w*)?\.?")
_SEVERE = re.compile(r"(?i)\b(?:err|severe|crit|alert|emerg|rejected|invalid|timeout|killed)\b")
_BEFORE_STATUS = re.compile(
    r'(?i)(?:status|code|exit(?:ed)?(?: with)?|\brc|errno|signal|")\W{0,3}$'
)
_FINE_STATUSES = {"200", "201", "204", "304"}

_PERCENT = re.compile(r"(\d{1,3})(?:\.\d{1,9})? ?%")
_BAR = re.compile(r"\|[ #█-▏]{5,}\||\[[ #=>.-]{5,}\]|[█━#╸╺]{5,}|^ *\d+K(?: [. ]{10})+")
_SAYS_PROGRESS = re.compile(r"(?i)progress|downloading|uploading|\beta\b")
# All that changes from one drawing of a bar to the next: shares, counts, rates and times left.
_MEASURE = re.compile(
    r"(?<![\w.])(?:[\d.]+ ?%|[\d.]+ ?(?:[kKMG]i?)?B? ?/ ?[\d.]+ ?(?:[kKMG]i?)?B?|"
    r"[\d.?]+ ?(?:[kKMG]i?)?(?:B|it)?/s|[\d.]+s/it|(?i:eta):? [\d:hms]+)|\[[\d:]+<[\d:?]+"
)


def shorten(run: Run) -> Short | None:
    lines = _without_progress(run.lines) if "%" in run.text else run.lines
    left_out = ["progress"] if run.lost_progress or len(lines) < len(run.lines) else []
    if hidden := _similar(lines, succeeded=not run.exit_code):
        folded = _fold(lines, hidden)
        left_out += ["similar lines"] if len(folded) < len(lines) else []
        lines = folded
    # Of an unknown program, colour may be all that tells one state from another.
    left_out += ["escape codes"] if run.text.count("\x1b") < run.raw.count("\x1b") else []
    return Short(lines, ", ".join(left_out)) if left_out else None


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
    """What stays the same in each drawing. A table's rows differ in more than their measures."""
    if "%" not in line or len(line) > _MAX_LINE or not _PERCENT.search(line) or is_alarming(line):
        return None
    if not (bar := _BAR.search(line)) and not _SAYS_PROGRESS.search(line):
        return None
    if bar and "K ." in bar[0]:
        return "wget"
    return "".join(filter(str.isalnum, _MEASURE.sub("", _BAR.sub(" ", line))))


def _similar(lines: list[str], *, succeeded: bool) -> set[int]:
    """The numbers of the lines that say nothing that the lines which stay do not."""
    kinds: dict[tuple[bool, tuple[str, ...]], list[tuple[int, list[str]]]] = {}
    stamps: dict[int, re.Match[str]] = {}
    for number, line in enumerate(lines):
        if len(line) > _MAX_LINE:
            continue
        if stamp := _STAMP.match(line):
            stamps[number] = stamp
        marked = bool(_EVENT.search(line) if stamp else _LEVEL.match(line))
        message = line[stamp.end() :] if stamp else line
        if marked or (succeeded and _STEP.match(message)):
            # Trouble is like other trouble only if it is the same, word for word.
            is_trouble = is_alarming(message) or _SEVERE.search(message)
            parts = [message] if is_trouble else _VALUE.split(message)
            kinds.setdefault((marked, tuple(parts[::2])), []).append((number, parts[1::2]))

    hidden: set[int] = set()
    routine: set[int] = set()
    sizes = {words: len(rows) for (_, words), rows in kinds.items() if len(rows) >= _MIN_SIMILAR}
    exceptions = _exceptions(sizes)
    for (marked, words), members in kinds.items():
        if len(members) < (_MIN_SIMILAR if marked else _MIN_UNMARKED) or words in exceptions:
            continue
        numbers = [number for number, _ in members]
        columns = list(zip(*(values for _, values in members), strict=True))
        if not _WORDS.search("\0".join(words)) or not (marked or all(map(_only_counts, columns))):
            continue
        rare = _after_pauses([stamps[number] for number in numbers if number in stamps])
        for before, column in zip(words, columns, strict=False):
            rare |= _unusual(column, is_status=bool(_BEFORE_STATUS.search(before[-20:])))
        routine.update(numbers)
        hidden.update(number for row, number in enumerate(numbers[1:-1], 1) if row not in rare)
    # The line before a rare one says what was going on.
    return {number for number in hidden if number + 1 in routine}


def _exceptions(sizes: dict[tuple[str, ...], int]) -> set[tuple[str, ...]]:
    """The kinds of line that are a commoner kind but for one word, as `is down` is of `is up`."""
    alike: dict[tuple[int, int], list[tuple[str, ...]]] = {}
    for kind in sizes:
        words = "\0".join(kind).split()
        for at in range(len(words)):
            alike.setdefault((at, hash((*words[:at], *words[at + 1 :]))), []).append(kind)
    found: set[tuple[str, ...]] = set()
    for kinds in alike.values():
        most = max(sizes[kind] for kind in kinds)
        found.update(kind for kind in kinds if sizes[kind] < most - 1)
    return found


def _steps(column: tuple[str, ...]) -> list[int]:
    """By how much each value is more than the last, if the column counts up. Else nothing."""
    counts = [int(found[1]) for value in column if (found := _NUMBERED.fullmatch(value))]
    steps = [after - before for before, after in pairwise(counts)]
    if len(counts) < len(column):
        return []
    usual, times = Counter(steps).most_common(1)[0]
    return steps if usual and times > len(steps) * 3 // 4 else []


def _only_counts(column: tuple[str, ...]) -> bool:
    return len(set(column)) == 1 or bool(_steps(column))


def _unusual(column: tuple[str, ...], *, is_status: bool) -> set[int]:
    """The rows with another status than the usual, a break in a count, or an amount far off."""
    times = Counter(column)
    usual, most = times.most_common(1)[0]
    if is_status and any(value[:1] in "45" and len(value) == 3 for value in times):
        usual = "200"  # however many requests fail, each of them counts
    elif is_status and (len(times) > 1 or usual.isdecimal()) and len(usual) < 3:
        usual = "0"
    if is_status or most > len(column) // 2 or len(times) <= _MOST_STATUSES:
        fine = {usual} | {value for value in _FINE_STATUSES if times[value] > len(column) // 10}
        return {row for row, value in enumerate(column) if value not in fine}
    if steps := _steps(column):
        step = Counter(steps).most_common(1)[0][0]
        return {row + side for row, each in enumerate(steps) if each != step for side in (0, 1)}
    found = [_AMOUNT.fullmatch(value) for value in column]
    unit, count = Counter(each and each[2] for each in found).most_common(1)[0]
    if unit is None or count <= len(column) // 2:
        return set()  # names, such as those of requests
    amounts = {row: float(each[1]) for row, each in enumerate(found) if each and each[2] == unit}
    ordered = sorted(amounts.values())
    low, middle, high = (ordered[len(ordered) * quarter // 4] for quarter in (1, 2, 3))
    reach = max(_FAR * (high - low), middle / 10)
    least, greatest = max(low - reach, low / _FAR), min(high + reach, middle * _FAR)
    usual_rows = {row for row, amount in amounts.items() if least <= amount <= greatest}
    return set(range(len(column))) - usual_rows


def _after_pauses(stamps: list[re.Match[str]]) -> set[int]:
    """The rows on both sides of a gap in time, of a step back, or of a change of day."""
    seconds = [int(each[2]) * 3_600 + int(each[3]) * 60 + int(each[4]) for each in stamps]
    pauses = [(after - before) % _DAY_SECONDS for before, after in pairwise(seconds)]
    usual = sorted(pauses)[len(pauses) // 2] if pauses else 0
    return {
        row + side
        for row, pause in enumerate(pauses)
        if pause > 1.5 * usual + _PAUSE_SECONDS or stamps[row][1] != stamps[row + 1][1]
        for side in (0, 1)
    }


def _fold(lines: list[str], hidden: set[int]) -> list[str]:
    kept: list[str] = []
    for is_hidden, group in groupby(range(len(lines)), key=hidden.__contains__):
        run = [lines[number] for number in group]
        kept += [f"[... {len(run):,} similar lines]"] if is_hidden and len(run) >= _MIN_GAP else run
    return kept
