"""Showing the failures that have one cause once, with the name of every test that failed."""

import re
from collections import Counter
from collections.abc import Iterable

from tokeneconomizer.output.run import Short, split

MIN_GROUP = 5  # fewer failures are each shown in full
_WHOLE_NAMES_CHARS = 1_200  # up to this, each name can be copied as it stands
_NAMES_CHARS = 1_700  # past this, the longest lists of parameters are counted instead
_MOST_PLACES = 2  # the line of source that failed, and its file
_ADDRESS = re.compile(r"\b0x[0-9a-f]{6,}")


def key(lines: Iterable[str]) -> str:
    return _ADDRESS.sub("", "\n".join(lines))


def names(tests: list[str]) -> list[str]:
    """Tests such as `FILE::NAME[PARAMETERS]`, with each file and each name once."""
    if sum(map(len, tests)) <= _WHOLE_NAMES_CHARS:
        return [f"  {test}" for test in tests]
    cases: dict[tuple[str, str], list[str]] = {}
    for test in tests:
        bare, bracket, parameters = test.partition("[")
        scope, _, name = bare.rpartition("::")
        cases.setdefault((scope, name), []).extend([bracket + parameters] if bracket else [])
    shown = {test: _parameters(each) for test, each in cases.items()}
    length = sum(len(name) + len(text) + 1 for (_, name), text in shown.items())
    for function, text in sorted(shown.items(), key=lambda item: -len(item[1])):
        counted = f"[{len(cases[function]):,} cases]"
        if length > _NAMES_CHARS and len(cases[function]) > 1 and len(counted) < len(text):
            length, shown[function] = length - len(text) + len(counted), counted
    scopes: dict[str, list[str]] = {}
    for (scope, name), text in shown.items():
        scopes.setdefault(scope, []).append(name + text)
    return [f"  {scope}{':: ' if scope else ''}{' '.join(each)}" for scope, each in scopes.items()]


def _parameters(cases: list[str]) -> str:
    first = cases[0][1:-1] if cases else ""
    if len(cases) > 2 and first.isdecimal() and len(first) < 10:
        numbers = range(int(first), int(first) + len(cases))
        if cases == [f"[{number}]" for number in numbers]:
            return f"[{numbers[0]} to {numbers[-1]}]"
    return "".join(cases)


def merged(short: Short, heading: re.Pattern[str], place: re.Pattern[str]) -> Short:
    """Where many failures say the same, the later ones keep only their heading and their place.

    A failure runs from a `heading` to the next. What `place` matches, at the start of a line,
    says where it happened and not what.
    """
    lines = split(short.text)
    starts = [n for n, line in enumerate(lines) if heading.match(line)]
    blocks = [lines[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]
    says = [key(filter(str.strip, (_after(place, x) for x in block[1:]))) for block in blocks]
    counts = Counter(filter(None, says))
    if max(counts.values(), default=0) < MIN_GROUP:
        return short
    kept = lines[: starts[0]]
    told: dict[str, tuple[int, set[str]]] = {}  # each text's number, and its first telling
    for block, said in zip(blocks, says, strict=True):
        if counts[said] < MIN_GROUP:
            kept += block
        elif said in told:
            number, first = told[said]
            places = [line for line in block[1:] if line not in first and place.match(line)]
            kept += [f"{block[0]} [as text {number}]", *places[:_MOST_PLACES]]
        else:
            told[said] = (len(told) + 1, set(block))
            kept += [f"{block[0]} [text {len(told)}, the same in {counts[said]:,}]", *block[1:]]
    return Short(kept, f"{short.left_out}, repeats of a numbered text")


def _after(place: re.Pattern[str], line: str) -> str:
    return line[found.end() :] if (found := place.match(line)) else line
