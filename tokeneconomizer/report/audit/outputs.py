"""Telling a conversation's tool results apart: plain output, repeated reads and loops."""

from dataclasses import dataclass

from tokeneconomizer.base.text import size
from tokeneconomizer.base.values import text
from tokeneconomizer.guard.loops import Tracker
from tokeneconomizer.host.tool_result import READING_TOOLS, ToolResult
from tokeneconomizer.report.audit.carry import Carried
from tokeneconomizer.report.audit.requests import Request
from tokeneconomizer.report.audit.tally import LOOPS, READS, TOOL_OUTPUT, Account
from tokeneconomizer.shell import command, programs
from tokeneconomizer.transcript.conversation import IMAGE_BYTES

COMMAND, TOOL, FILE = "command", "tool", "file"
_LEAST_READ_BYTES = 200  # below this it is the host's remark that the file is unchanged


@dataclass(slots=True)
class Turn:
    """A request, and what came of the calls that it made."""

    request: Request
    typed: bool  # it answers a prompt that was typed in the terminal
    calls: int = 0
    looping_calls: int = 0
    loop: Account | None = None

    @property
    def wasted_on(self) -> Account | None:
        return self.loop if self.looping_calls == self.calls else None


class Outputs:
    def __init__(self) -> None:
        self._tracker = Tracker({}, "")
        self._last_run: dict[int, tuple[Carried, Turn | None]] = {}
        self._read: set[int] = set()

    def prompted(self) -> None:
        """The user may have changed anything, or asked for a rerun."""
        self._tracker, self._last_run = Tracker({}, ""), {}

    def compacted(self) -> None:
        self._read.clear()

    def sort(self, result: ToolResult, turn: Turn | None, kind: str, name: str) -> Carried:
        thing = Carried(size(result.text) + result.images * IMAGE_BYTES, (TOOL_OUTPUT, kind, name))
        thing.counted = bool(turn and turn.request.in_period)
        if not result.failed and (source := self._read_again(result, name)):
            thing.account = (READS, *source)
        if result.tool in READING_TOOLS:
            return thing
        loop, key = self._tracker.follow(result), hash(" ".join(result.command.split()))
        if loop and loop.sure:
            account = (LOOPS, kind, name) if result.command else (LOOPS, FILE, text(result.file))
            # The first failure was news. The second is only now known to have been a loop's.
            for repeat in filter(None, (self._last_run.get(key), (thing, turn))):
                _mark_loop(*repeat, account)
        if result.command:
            self._last_run[key] = thing, turn
        return thing

    def _read_again(self, result: ToolResult, family: str) -> tuple[str, str] | None:
        """What was read, if the context already holds this very text from it."""
        if result.tool == "Read":
            source, asked = (FILE, text(result.file)), result.file
        elif result.command and family in programs.READERS:
            source, asked = (COMMAND, family), result.command
        else:
            return None
        key = hash((asked, result.text))
        again = key in self._read and len(result.text) >= _LEAST_READ_BYTES
        self._read.add(key)
        return source if again else None


def name_of(use: ToolResult) -> tuple[str, str]:
    """The kind and name under which a result is listed. It holds none of the arguments."""
    return (COMMAND, command.family(use.command)) if use.command else (TOOL, use.tool)


def _mark_loop(thing: Carried, turn: Turn | None, account: Account) -> None:
    if thing.account != account:
        thing.account = account
        if turn:
            turn.looping_calls += 1
            turn.loop = account
