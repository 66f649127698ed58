"""Running the examples that a filters file holds."""

import difflib

from tokeneconomizer.base.errors import Fault
from tokeneconomizer.output import select
from tokeneconomizer.output.rule import Rule, TimeLimit
from tokeneconomizer.output.ruleformat import Example
from tokeneconomizer.output.run import Run
from tokeneconomizer.output.shell.command import Simple, parse


def problem(rule: Rule, example: Example) -> str | None:
    """Why the example fails, or None. No note is added, and no output is too small."""
    command = Simple([])
    if example.command is not None:
        line = parse(example.command)
        if line.main is None or select.is_verbatim(line):
            return "its command is a compound or reads a file, so no filter would run"
        command = line.main
    run = Run(command, example.input, example.exit_code)
    try:
        with TimeLimit(len(example.input)) as limit:
            limit.culprit = rule.name
            if example.command is not None and not rule.matches(command):
                return f"match does not find the command: {command.text}"
            got = rule.shorten(run).text if rule.applies(run) else example.input
    except Fault as fault:
        return str(fault)
    wanted, actual = (text.strip("\n").split("\n") for text in (example.output, got))
    return "\n".join(difflib.unified_diff(wanted, actual, "expected", "got", lineterm="")) or None
