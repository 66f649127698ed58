"""Telling a conversation's tool results apart, and trying today's filters on each."""

import re

from tokeneconomizer.base.values import text
from tokeneconomizer.claude import tools
from tokeneconomizer.claude.tool_result import READING_TOOLS, ToolResult
from tokeneconomizer.cost.trace import (
    ALREADY,
    COMMAND,
    CUT,
    FILE,
    LOOPS,
    READS,
    RECALLS,
    TOOL,
    TOOL_OUTPUT,
    Account,
    Item,
    Result,
)
from tokeneconomizer.guards.loops import Tracker
from tokeneconomizer.output import gate
from tokeneconomizer.output.decision import Options
from tokeneconomizer.output.options import ORIGINAL_PATH
from tokeneconomizer.output.shell import command, programs

_NOTE_START, _NOTE_CHARS = "[Left out: ", 2_000
_LEAST_READ_BYTES = 200  # below this it is the host's remark that the file is unchanged
_NUMBERED = re.compile(r" *(\d{1,9})[\t→].*\n *\d+[\t→]")  # older hosts pad, and have an arrow


def name_of(use: ToolResult) -> tuple[str, str]:
    """The kind and name under which a result is listed. It holds none of the arguments."""
    return (COMMAND, command.family(use.command)) if use.command else (TOOL, text(use.tool))


def judge(result: ToolResult, options: Options) -> Result:
    """The same decision as the hook's."""
    judged = Result(result.id, *name_of(result), result.host_bytes, gate.screen(result) or "")
    if _has_note(result.text):
        judged.reason = ALREADY
    elif result.cut and judged.reason != gate.READBACK:  # a transcript lacks the rest
        judged.reason = CUT
    elif not judged.reason:
        verdict = gate.judge(result, options, ORIGINAL_PATH)
        judged.reason, judged.eligible = verdict.reason, verdict.eligible
        judged.avoidable = verdict.host_bytes - verdict.sent_bytes
    return judged


def spare_numbers(read: str) -> int:
    """The bytes that thinning would take out of a Read's result, as the present host numbers it."""
    if not (found := _NUMBERED.match(read)):
        return 0
    first = int(found[1])  # which keeps its number
    return _spare_digits(first + read.count("\n")) - _spare_digits(first)


def _spare_digits(last: int) -> int:
    """Of the numbers from 1 to `last`, but for every tenth. Each counts once for each digit."""
    below = (10**digits - 1 for digits in range(len(str(last))))
    return sum((last - last // 10) - (number - number // 10) for number in below)


class ResultClassifier:
    """Finds the results that were read before, and those that only went round a loop."""

    def __init__(self) -> None:
        self._tracker = Tracker({}, "")
        self._last_run: dict[int, Item] = {}
        self._texts: set[int] = set()
        self._files: set[str] = set()
        self._summarised: set[str] = set()

    def prompted(self) -> None:
        """The user may have changed anything, or asked for a rerun."""
        self._tracker, self._last_run = Tracker({}, ""), {}

    def compacted(self) -> None:
        self._texts.clear()
        self._files, self._summarised = set(), self._files

    def is_reread(self, result: ToolResult) -> bool:
        """Whether it is a recall, or the first look at a file since a compaction took it away."""
        again = result.tool == "Read" and result.file in self._summarised
        self._summarised.discard(result.file)
        if result.file:
            self._files.add(result.file)
        return again or tools.is_recall(result.tool)

    def classify(
        self, result: ToolResult, item: Item, kind: str, name: str, folder: str = ""
    ) -> None:
        """Give the item its account. A loop shows late, so an earlier item's may change too."""
        if tools.is_recall(result.tool):
            item.account = RECALLS
            return
        item.account = self._read_again(result, name) or (TOOL_OUTPUT, kind, name)
        if result.tool in READING_TOOLS:
            return
        loop, key = self._tracker.follow(result, folder), hash(" ".join(result.command.split()))
        if loop and loop.sure:
            item.account = (
                (LOOPS, kind, name) if result.command else (LOOPS, FILE, text(result.file))
            )
            # The run before this one is only now known to have been a part of the loop.
            self._last_run.get(key, item).account = item.account
        if result.command:
            self._last_run[key] = item

    def _read_again(self, result: ToolResult, family: str) -> Account | None:
        """Where the context already holds this very text from the same source."""
        if result.failed:
            return None
        if result.tool == "Read":
            account, asked = (READS, FILE, text(result.file)), result.file
        elif result.command and family in programs.READERS:
            account, asked = (READS, COMMAND, family), result.command
        else:
            return None
        key = hash((asked, result.text))
        again = key in self._texts and len(result.text) >= _LEAST_READ_BYTES
        self._texts.add(key)
        return account if again else None


def _has_note(result: str) -> bool:
    """For output from a machine whose ledger is not here."""
    start = result.rfind(_NOTE_START, -_NOTE_CHARS)
    return start >= 0 and " Original: " in result[start + len(_NOTE_START) :]
