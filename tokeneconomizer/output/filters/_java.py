"""Java's stack traces in Maven's and Gradle's reports, and Surefire's failures by their cause."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from tokeneconomizer.output import causes

_FRAME = re.compile(r"\s+at \S+\(")
_RUNNERS_FRAME = re.compile(
    r"\s+at (?:app//|java\.base(?:@[\d.]+)?/)?(?:org\.(?:junit|testng|gradle)|"
    r"org\.apache\.maven\.surefire|jdk\.internal\.reflect|sun\.reflect|java\.lang\.reflect)\."
)
_PLATFORM_FRAME = re.compile(r"\s+at java\.base[@/]")

_FAILED = re.compile(r"\[ERROR\] \S+ +(?:-- )?Time elapsed: \S+ s +<<< (?:ERROR|FAILURE)!$")
_LISTED = re.compile(r"\[ERROR\]   ([\w$]+)\.(\S+) (.+)")
_FRAMES = ("\tat ", "\t... ")
_CAUSED_BY = "Caused by: "
_TIGHT_FRAMES = 3


def without_runner_frames(lines: list[str]) -> list[str]:
    """A stack's first frame stays, whoever it belongs to. Java's own go among the runner's."""
    kept, in_runner = [], False
    for before, line in zip(["", *lines], lines, strict=False):
        is_runners = _RUNNERS_FRAME.match(line) or (in_runner and _PLATFORM_FRAME.match(line))
        in_runner = bool(is_runners and _FRAME.match(before))
        kept += [] if in_runner else [line]
    return kept


def each_cause_once(lines: list[str], *, tight: bool) -> list[str]:
    """Surefire's report with one trace for each cause, and every test under its message.

    With `tight`, failures are one if they start from one exception, and traces are short.
    """
    traces = dict(_traces(lines))
    alike = Counter(map(_cause, traces.values()))
    messages = {found[3] for line in lines if (found := _LISTED.match(line))}
    told: set[str] = set()
    roots: set[str] = set()
    kept: list[str] = []
    at = 0
    for start, trace in traces.items():
        kept += lines[at:start]
        at = start + len(trace)
        cause = _cause(trace, root_only=tight)
        root = cause.partition("\n")[0]
        if not tight:
            kept += [] if cause in told and alike[cause] >= causes.MIN_GROUP else trace
        elif not (cause in told or _quoted(root) in roots or _is_listed_whole(trace, messages)):
            kept += _first_frames(trace)
        told.add(cause)
        roots.add(root)
    return list(_by_message([*kept, *lines[at:]]))


def _traces(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each from its test's name to the blank line below, where its message is one line."""
    for start, line in enumerate(lines):
        if _FAILED.match(line):
            end = start + 2
            while end < len(lines) and lines[end].startswith((*_FRAMES, _CAUSED_BY)):
                end += 1
            following = "".join(lines[end : end + 1])
            is_whole = not following or following.startswith(("[ERROR] ", "[INFO] "))
            if end > start + 2 and is_whole and not _FAILED.match(lines[start + 1]):
                yield start, lines[start : end + (not following)]


def _cause(trace: list[str], *, root_only: bool = False) -> str:
    """The exceptions of a trace, each with the frame that threw it."""
    starts = [1, *(n for n, line in enumerate(trace) if line.startswith(_CAUSED_BY))]
    lines = (line for n in starts[-1 if root_only else 0 :] for line in trace[n : n + 2])
    return causes.key(line.removeprefix(_CAUSED_BY) for line in lines)


def _quoted(root: str) -> str:
    """The exception that a class's initialiser threw, as each later use of the class tells it."""
    return root.partition("InitializerError: Exception ")[2].rpartition(" [in thread ")[0]


def _is_listed_whole(trace: list[str], messages: set[str]) -> bool:
    """Whether it is an assertion with no cause, whose message and line the results give."""
    has_cause = any(line.startswith(_CAUSED_BY) for line in trace)
    is_assertion = trace[0].endswith("FAILURE!") and not has_cause
    return is_assertion and trace[1].partition(": ")[2] in messages


def _first_frames(trace: list[str]) -> list[str]:
    groups = groupby(trace, key=lambda line: line.startswith(_FRAMES))
    return [x for frames, each in groups for x in list(each)[: _TIGHT_FRAMES if frames else None]]


def _by_message(lines: list[str]) -> Iterator[str]:
    for is_list, group in groupby(lines, key=lambda line: bool(_LISTED.match(line))):
        if not is_list:
            yield from group
            continue
        messages: dict[str, list[re.Match[str]]] = {}
        for found in filter(None, map(_LISTED.match, group)):
            messages.setdefault(found[3], []).append(found)
        for message, tests in messages.items():
            if len(tests) < causes.MIN_GROUP:
                yield from (test.string for test in tests)
                continue
            yield f"[ERROR]   {len(tests):,} with {message}"
            for name, members in groupby(tests, key=lambda test: test[1]):
                yield f"    {name}: {' '.join(test[2] for test in members)}"
