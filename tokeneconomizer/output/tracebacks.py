"""The blocks of pytest's FAILURES and ERRORS, and those of them that have one cause."""

import re
from collections import Counter, deque

from tokeneconomizer.claude.limits import FAILURE_CHARS
from tokeneconomizer.output import causes
from tokeneconomizer.output.run import by_stretch

_CONTEXT_LINES = 3  # of a function's source, above the line that failed
_OWN_FRAMES = ("/_pytest/", "/pluggy/")  # which only --tb=native shows
_PLACE = re.compile(r"[^\s:][^:]*(?::[\\/][^:]*)?:\d+:(?: in \S+| [\w.]*)?$")
_RAISED = re.compile(r"""\b([A-Z]\w{0,80}(?:Error|Exception))(?:: (.+)|\((["'])(.+?)\3\))""")
_ONE_LINE = re.compile(r"E   \w+(?:Error|Exception)\b|E   assert |\S+\.py:\d+: ")
_NUMBER = re.compile(r"\d+")
_DURING = re.compile(r"^ERROR (?:at \w+ of |collecting )")
_MOST_EXAMPLES = 3
_LONG_CHARS = 3_000  # past this, failures that raise one exception count as having one cause


class FailureBlock:
    """One block. Its `errors` and what it `printed` tell it from a failure of another cause."""

    def __init__(self, title: str, *, tight: bool, with_locals: bool) -> None:
        self.title, self._tight, self._with_locals = title, tight, with_locals
        self.lines: list[str] = []
        self.errors: list[str] = []
        self.printed: list[str] = []  # and any line that is not pytest's
        self.place = ""
        self._in_own_frame = self._in_short_frame = False
        self._source: list[str] = []
        self._context: set[int] = set()  # places in `lines`

    def read(self, traceback: list[str], captured: list[str]) -> None:
        # A doctest's or a plugin's report is no traceback, and its every space may count.
        if any(line.startswith(("E ", "> ", '  File "')) for line in traceback):
            for line in traceback:
                self._read(line)
            self.lines += _stripped(self._source)
        else:
            captured = [*_stripped(traceback), *captured]
        self.lines += captured
        self.printed += captured

    def _read(self, line: str) -> None:
        after_unknown = self.printed and self.lines[-1] is self.printed[-1]
        in_message = after_unknown and not (self._source or self._in_own_frame)
        if line.startswith(("_ _ _ ", "[gw")):
            self._in_short_frame = False
            return
        if in_message and line.startswith(" ") and not line.strip(" ^~"):
            self._keep(line, self.printed if line.strip() else None)
        elif line.startswith("    ") or not line.strip():
            if not (self._in_own_frame or self._is_layout(line)):
                self._source.append(line)
        elif line.startswith('  File "'):
            self._in_own_frame = any(part in line for part in _OWN_FRAMES)
            if not self._in_own_frame:
                self.place, self._in_short_frame = line, True
                self._keep(line)
        else:
            self._in_own_frame = False
            self._statement(line)

    def _is_layout(self, line: str) -> bool:
        """pytest indents a blank line of source like any other, and its own it does not."""
        is_below_failing = not self._source and "".join(self.lines[-1:]).startswith(">   ")
        if not line:
            return not (self._source or is_below_failing)
        is_underline = bool(line.strip()) and not line.strip(" ^~")
        return is_underline and (is_below_failing or self._in_short_frame)

    def _statement(self, line: str) -> None:
        """A line that is not plain source: what failed, why, where, with what."""
        if line.startswith(">   "):
            written = [at for at, each in enumerate(self._source) if each.strip()]
            context = [] if self._tight else written[-_CONTEXT_LINES:]
            del self._source[: context[0] if context else None]
            self._context.update(range(len(self.lines), len(self.lines) + len(self._source)))
            self._keep(line)
        elif line.startswith("E ") or line == "E":
            self._keep(line, self.errors)
        elif _PLACE.match(line):
            self.place, self._in_short_frame = line.rstrip(), ": in " in line
            self._keep(self.place)
        elif " = " in line and line.partition(" = ")[0].rstrip().isidentifier():
            if self._with_locals:
                self._keep(line, self.printed)
            elif not self._tight:
                self._keep(line)
                self._context.add(len(self.lines) - 1)
        else:
            self._keep(line, self.printed)

    def _keep(self, line: str, among: list[str] | None = None) -> None:
        while self._source[-1:] == [""] and not line.startswith(">   "):
            self._source.pop()
        self.lines += [*self._source, line]
        self._source = []
        if among is not None:
            among.append(line)

    @property
    def shown(self) -> list[str]:
        return [f"_ {self.title} _", *self.lines] if self.title else self.lines

    @property
    def brief(self) -> list[str]:
        """Without the arguments, and the source around the lines that failed."""
        return [line for n, line in enumerate(self.shown, -1) if n not in self._context]

    @property
    def raised(self) -> str:
        """The exception that it raised, or that a failed assertion quotes."""
        for line in reversed(self.errors):
            if (found := _RAISED.search(line[:500])) and found[1] != "AssertionError":
                return f"{found[1]}: {found[2] or found[4]}"
        return ""


def by_cause(
    failures: list[FailureBlock], listed: list[str], *, tight: bool
) -> tuple[list[str], set[str]]:
    """The blocks' lines, and those of the `listed` tests that they name in full."""
    is_long = sum(len(line) for each in failures for line in each.lines) > _LONG_CHARS
    distinct = {causes.key([*each.errors, *each.printed]): each for each in failures}.values()
    is_too_long = tight and sum(len("".join(each.brief)) for each in distinct) > FAILURE_CHARS
    groups: dict[tuple[int, str], list[FailureBlock]] = {}
    stretch, above = 0, ""
    for failure in failures:
        cause = (is_long and failure.raised) or causes.key(failure.errors)
        printed = causes.key(failure.printed)
        if is_too_long:
            cause, printed = _NUMBER.sub("", cause), _NUMBER.sub("", printed)
        # No failure moves past a print that is not its own.
        stretch, above = stretch + (printed != above), printed
        groups.setdefault((stretch, cause), []).append(failure)
    by_title: dict[str, deque[str]] = {}
    for test in listed:
        bare, bracket, parameters = (test.partition("::")[2] or test).partition("[")
        by_title.setdefault(bare.replace("::", ".") + bracket + parameters, deque()).append(test)
    tests = {}
    for failure in failures:
        waiting = by_title.get(_DURING.sub("", failure.title))
        tests[failure] = waiting.popleft() if waiting else failure.title

    lines: list[str] = []
    named: set[str] = set()
    has_many = is_long and any(len(group) >= causes.MIN_GROUP for group in groups.values())
    for group in groups.values():
        if len(group) < (2 if has_many else causes.MIN_GROUP):
            lines += [line for each in group for line in (each.brief if has_many else each.shown)]
            continue
        members = [tests[failure] for failure in group]
        named.update(members)
        first, *examples = _examples(group)
        lines += [*first.brief, _heading(group), *causes.names(members)]
        lines += [line for failure in examples for line in failure.brief]
    return _without_repeats(lines) if tight else lines, named


def counted(lines: list[str]) -> list[str]:
    """`--tb=line` has no blocks, only errors and their places. Those that repeat come once."""
    return by_stretch(lines, lambda line: line.startswith("E ") or _ONE_LINE.match(line), _once)


def _once(lines: list[str]) -> list[str]:
    counts = Counter(line for line in lines if _ONE_LINE.match(line))
    often = {line: count for line, count in counts.items() if count >= causes.MIN_GROUP}
    kept = []
    for line in lines:
        if line not in often:
            kept.append(line)
        elif count := counts.pop(line, 0):
            kept.append(f"{line} [{count:,} times]")
    return kept


def _without_repeats(lines: list[str]) -> list[str]:
    """Each line of source that failed, once."""
    first = {line: n for n, line in reversed(list(enumerate(lines)))}
    return [line for n, line in enumerate(lines) if first[line] == n or line[:4] != ">   "]


def _heading(group: list[FailureBlock]) -> str:
    if len({causes.key(each.errors) for each in group}) == 1:
        return f"[These {len(group):,} fail with that same error:]"
    if len({each.raised for each in group}) == 1 and group[0].raised:
        return f"[These {len(group):,} have that {group[0].raised.partition(':')[0]}:]"
    return f"[These {len(group):,} fail like that, with other numbers:]"


def _examples(group: list[FailureBlock]) -> list[FailureBlock]:
    """The first, one for each place that several come from, and the last where values differ."""
    places: dict[str, list[FailureBlock]] = {}
    for failure in group:
        if not failure.place.endswith("AssertionError"):
            places.setdefault(failure.place, []).append(failure)
    common = sorted((each for each in places.values() if len(each) > 1), key=len, reverse=True)
    examples = [each[0] for each in common[:_MOST_EXAMPLES]] or group[:1]
    differs = group[-1].printed != group[0].printed or (
        not group[0].raised and causes.key(group[-1].errors) != causes.key(group[0].errors)
    )
    return examples + group[-1:] * differs


def _stripped(lines: list[str]) -> list[str]:
    written = [n for n, line in enumerate(lines) if line.strip()]
    return lines[written[0] : written[-1] + 1] if written else []
