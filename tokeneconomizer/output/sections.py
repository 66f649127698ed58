"""Which steps of a command line printed which part of its output."""

from tokeneconomizer.output import select
from tokeneconomizer.output.run import split
from tokeneconomizer.output.shell.command import Line, Pipeline

_LOOPS = ("for", "while", "until")


class Section:
    """A stretch of the output, and the steps that may have printed it, in their order."""

    def __init__(self, steps: list[Pipeline], text: str) -> None:
        self.steps, self.text = steps, text


def printing(line: Line) -> list[Pipeline]:
    """The steps that have output of their own, as `sed -i` and `git add` have not."""
    steps = [step for step in line.real if step[0].program != "for" and not select.is_quiet(step)]
    return steps or line.real


def of(line: Line, output: str) -> list[Section]:
    """The output, parted where a line of it is the work of an `echo` between two steps."""
    steps = printing(line)
    if len(steps) == 1 or not _runs_in_order(line):
        return [Section(steps, output)]
    lines, prints = split(output), set(map(id, steps))
    places: dict[str, int | None] = {}  # None for a line that comes more than once
    for number, text in enumerate(lines):
        places[text] = None if text in places else number
    found: list[Section] = []
    since: list[Pipeline] = []
    start = 0
    for step in line.pipelines:
        if id(step) in prints:
            since.append(step)
        elif (at := places.get(_echoed(step))) is not None and at >= start and _echoed(step):
            found += [Section(since, "\n".join(lines[start:at]))] if at > start else []
            found.append(Section([], lines[at]))
            since, start = [], at + 1
    return found + ([Section(since, "\n".join(lines[start:]))] if start < len(lines) else [])


def _runs_in_order(line: Line) -> bool:
    return not any(step.operator == "&" or step[0].program in _LOOPS for step in line.pipelines)


def _echoed(step: Pipeline) -> str:
    return " ".join(step[0].args) if len(step) == 1 and step[0].program == "echo" else ""
