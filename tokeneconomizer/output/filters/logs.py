"""Output of any command: no colour, no progress, and runs of routine log lines folded.

Lines are folded only if they differ in nothing but a time or a steady count, and are marked as a
log's. Any other difference may be data.
"""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from tokeneconomizer.output import flags
from tokeneconomizer.output.run import Run, Short
from tokeneconomizer.output.terminal import is_alarming

_MIN_SIMILAR = 10
_MIN_UNMARKED = 50  # of lines such as "Processing item 7"
_MAX_LINE = 1_000
_PAUSE_SECONDS = 2  # the least that counts as a gap in time
_DAY_SECONDS = 86_400

_STAMP = re.compile(
    r"(?:[\w.-]{1,40} +\| |[\d.:a-f]{3,39} - \S+ )?(?:time=|ts=)?[\[\"]?"
    r"(?:\d{2,4}[-/]\w{2,3}[-/]\d{2,4}[ T:]|[A-Z][a-z]{2} [ \d]\d )?"
    r"((\d\d):(\d\d):(\d\d)(?:[.,]\d{3,9})?)(?:Z| ?[+-]\d\d:?\d\d)?[\]\"]?:? "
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
_COUNT = re.compile(r"(?<![\d.])(\d{1,15})(?!\.?\d)")  # no part of a fraction or a version
_SEVERE = re.compile(r"(?i)\b(?:err|severe|crit|alert|emerg|rejected|invalid|timeout|killed)\b")

_PERCENT = re.compile(r"\d{1,3}(?:\.\d{1,9})? ?%")
_BAR = re.compile(r"\|[ #█-▏]{5,}\||\[[ #=>.-]{5,}\]|[█━#╸╺]{5,}|^ *\d+K(?: [. ]{10})+")
_SAYS_PROGRESS = re.compile(r"(?i)progress|downloading|uploading|\beta\b")
# All that changes from one drawing of a bar to the next: how far it is, how fast, and for how long.
_DONE = re.compile(r"(?<![\w.])(\d{1,15}(?:\.\d{1,9})?) ?(?:%|(?:[kKMG]i?)?B? ?(?=/ ?\d))")
_TIME_LEFT = re.compile(r"\b(?i:eta):? [\d:hms]+|\[[\d:]+<[\d:?]+")
_RATE = re.compile(r"(?<![\w.])(?:[\d.?]+ ?(?:[kKMG]i?)?(?:B|it)?/s|[\d.]+s/it)")


def shorten(run: Run) -> Short | None:
    lines = folded = run.lines
    if flags.are_known(run.command, "logs"):
        lines = _without_progress(lines) if "%" in run.text else lines
        folded = list(_folded(lines, succeeded=not run.exit_code))
    left_out = ["progress"] if run.lost_progress or len(lines) < len(run.lines) else []
    left_out += ["similar lines"] if len(folded) < len(lines) else []
    # Of an unknown program, colour may be all that tells one state from another.
    left_out += ["escape codes"] if run.text.count("\x1b") < run.raw.count("\x1b") else []
    return Short(folded, ", ".join(left_out)) if left_out else None


def _without_progress(lines: list[str]) -> list[str]:
    """Of a bar that is drawn on a new line each time, only the last drawing."""
    kept: list[str] = []
    for label, group in groupby(lines, key=_bar_label):
        frames = list(group)
        is_bar = label is not None and len(frames) >= _MIN_SIMILAR and _only_rise(frames)
        kept += frames[-1:] if is_bar else frames
    return kept


def _only_rise(frames: list[str]) -> bool:
    """A share or a count that falls again is a result, such as a score."""
    columns = zip(*(map(float, _DONE.findall(line)) for line in frames), strict=False)
    return all(list(column) == sorted(column) for column in columns)


def _bar_label(line: str) -> str | None:
    """What stays the same in each drawing. A table's rows differ in more than their measures."""
    if line.count("%") != 1 or len(line) > _MAX_LINE or is_alarming(line):
        return None
    bar = _BAR.search(line)
    if not (_PERCENT.search(line) and (bar or _SAYS_PROGRESS.search(line))):
        return None
    if bar and "K ." in bar[0]:
        return "wget"
    # With no bar, a rate may be what is measured.
    rest = _TIME_LEFT.sub("", _RATE.sub("", _BAR.sub(" ", line)) if bar else line)
    return "".join(_DONE.sub("", rest).split())


class _LogLine:
    """A line, parted into its time of day, its counts, and all else."""

    def __init__(self, line: str, *, succeeded: bool) -> None:
        self.line, self.second, self.counts = line, 0, list[int]()
        self.kind: tuple[int, list[str]] | None = None  # the fewest that fold, and their words
        if len(line) > _MAX_LINE:
            return
        stamp = _STAMP.match(line)
        marked = _EVENT.search(line) if stamp else _LEVEL.match(line)
        start = stamp.end() if stamp else 0
        head, message = line[:start], line[start:]
        if not (marked or (succeeded and _STEP.match(message))) or not _WORDS.search(message):
            return
        if stamp:  # a date, a service or a client's address is no time of day
            head = head[: stamp.start(1)] + head[stamp.end(1) :]
            self.second = int(stamp[2]) * 3_600 + int(stamp[3]) * 60 + int(stamp[4])
        # Trouble is like other trouble only if it is the same, word for word.
        is_trouble = is_alarming(message) or _SEVERE.search(message)
        parts = [message] if is_trouble else _COUNT.split(message)
        self.kind = (_MIN_SIMILAR if marked else _MIN_UNMARKED, [head, *parts[::2]])
        self.counts = list(map(int, parts[1::2]))


def _folded(lines: list[str], *, succeeded: bool) -> Iterator[str]:
    entries = (_LogLine(line, succeeded=succeeded) for line in lines)
    for kind, group in groupby(entries, key=lambda entry: entry.kind):
        alike = list(group)
        yield alike[0].line
        if kind and len(alike) >= kind[0]:
            yield from _after_first(alike, fewest=kind[0])
        else:
            yield from (entry.line for entry in alike[1:])


def _after_first(alike: list[_LogLine], fewest: int) -> Iterator[str]:
    """Of each stretch with the same steps in its counts and no gap in time, the last line."""
    pauses = [(after.second - before.second) % _DAY_SECONDS for before, after in pairwise(alike)]
    longest = 1.5 * sorted(pauses)[len(pauses) // 2] + _PAUSE_SECONDS
    steps = [
        [b - a for a, b in zip(before.counts, after.counts, strict=True)]
        if pause <= longest
        else None
        for (before, after), pause in zip(pairwise(alike), pauses, strict=True)
    ]
    for step, group in groupby(zip(steps, alike[1:], strict=True), key=lambda pair: pair[0]):
        *between, last = (entry.line for _, entry in group)
        is_steady = step is not None and len(between) + 2 >= fewest
        yield from [f"[... {len(between):,} similar lines]"] if is_steady else between
        yield last
