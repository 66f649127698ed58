"""Finds a command that keeps failing the same way, and edits that swing back and forth."""

from zlib import crc32

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.guards import effects, harmless
from tokeneconomizer.output.shell.command import parse
from tokeneconomizer.output.shell.programs import READERS, SEARCHERS

REPEATS = 3
_REMEMBERED = 24
_COMPARED_CHARS = 30_000

# What differs between two runs of the same failure. Other numbers count: they may be progress.
_VARYING = (
    r"\b0x[0-9a-f]{4,}|(?<=\.\.\.)x?[0-9a-f]+(?=>)|(?<=\w@)[0-9a-f]{6,8}\b"  # whole, cut, Java's
    r"|\b\d{12,}\b|\b1\d{9}(?:\.\d+)?\b"  # an address in decimal, a Unix time
    r"|^e? +\?[ ^+-]*$|^\d+\.\d+s (?:call|setup|teardown) .*|\(\d+ durations <"  # pytest's
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|\b\d{4}[-/]\d\d[-/]\d\d(?:[t ]\d\d[:_]\d\d[:_]\d\d(?:[.,_]\d+)?z?)?"
    r"|\b\d{1,2}:\d\d:\d\d(?:[.,]\d+)?"
    r"|(?<![\w.])(?:\d+m ?)?\d+(?:[.,]\d+)? ?(?:[nµum]?s|secs?|(?:milli)?seconds?|min(?:utes?)?)\b"
    r"|\b(?:pid|process|thread|goroutine|seed|duration_ms|took|elapsed|time)[ :=(]{1,3}[\d.]+"
    r"|\(node:\d+\)|==\d+==|' \(\d+\) panicked|(?<=: line \d:) +\d+ "
    r"|(?:localhost|\b(?:\d{1,3}\.){3}\d{1,3}|\[::1?\]):\d+"
    r"|/(?:tmp|var/folders)/[^\s'\":]+|tool-results/[\w.-]+"
    r"|\[\d+ characters truncated\]|([=_-])\1{2,}"
)
_REPORTS_FAILURE = (
    r"\b[1-9]\d* (?:failed|failing|errors?)\b"
    r"|^(?:FAIL|error\b|[\w.]*(?:Error|Exception)\b|[#ℹ] fail [1-9]|make: \*\*\*)"
)
# A short failure that says one of these is the answer to a poll.
_NOT_YET = (
    *("not ready", "not yet", "pending", "queued", "in progress", "in_progress", "waiting"),
    *("still running", "still starting", "starting up", "try again"),
)
_POLL_ANSWER_CHARS = 200

# An exit code and output, or their signature. That is slow to work out, and most failures are
# followed by an edit before it is needed.
Failure = tuple[int | None, str] | int


class Loop:
    """`sure` is False where something else may explain the repeat."""

    def __init__(self, name: str, key: str, advice: str, *, sure: bool) -> None:
        self.name, self.key, self.advice, self.sure = name, key, advice, sure


class Tracker:
    """Follows one agent's tool calls. `memory` is plain JSON, and holds only hashes."""

    def __init__(self, memory: Json, turn: str) -> None:
        self._turn = turn
        self.told: list[str] = list(memory.get("told", ()))  # the keys of loops the model heard of
        # Between two prompts the user may have changed anything, or asked for a rerun.
        current = memory if memory.get("turn") == turn else {}
        # By command: its failure, how often in a row, and whether it starts with a `cd` to a
        # fixed folder.
        self._streaks: dict[str, tuple[Failure, int, bool]] = dict(current.get("streaks", {}))
        self._edits: list[list[int]] = list(current.get("edits", ()))  # file, old, new
        self._background = bool(current.get("background"))

    def memory(self) -> Json:
        if not (self.told or self._streaks or self._edits or self._background):
            return {}
        streaks = list(self._streaks.items())[-_REMEMBERED:]
        return {
            "turn": self._turn,
            "told": self.told[-_REMEMBERED:],
            "streaks": {key: [_signature(failure), *rest] for key, (failure, *rest) in streaks},
            "edits": self._edits[-_REMEMBERED:],
            "background": self._background,
        }

    def follow(self, result: ToolResult, folder: str = "") -> Loop | None:
        """`folder` is the shell's, as the host tells it."""
        if harmless.starts_background_work(result):
            self._background = True  # from now on it may edit, and a rerun may be waiting for it
        if result.command:
            return self._ran(result.command, result.exit_code, result.output, folder)
        if result.is_edit:
            return self._edited(result.file, *result.change())
        if harmless.may_edit(result):
            self._streaks = {}
        return None

    def _ran(self, command: str, exit_code: int | None, output: str, folder: str) -> Loop | None:
        failed = bool(exit_code) or _hides_failure(command, output)
        if not (failed or self._streaks or self._edits):
            return None
        anchored = command.lstrip().replace('"', "").startswith(("cd /", "cd ~"))
        key = str(_hash(" ".join(["" if anchored else folder, *command.split()])))
        before = self._streaks.pop(key, None)
        self._ran_between(command, failed=failed)
        if not failed or (effect := effects.of(command)) == effects.WAITS:
            return None
        failure: Failure = exit_code, output[-_COMPARED_CHARS:]
        if before or len(self._streaks) >= _REMEMBERED:
            failure = _signature(failure)
        count = before[1] + 1 if before and _signature(before[0]) == failure else 1
        self._streaks[key] = failure, count, anchored
        if count < REPEATS:
            return None
        unedited = " with no edit between" if harmless.only_checks(command) else " in a row"
        advice = (
            f"that command failed the same way {REPEATS} times{unedited}. "
            "Change something before you rerun it."
        )
        # In `./fix.sh && pytest`, the one may change what the other finds.
        steps = sum(simple.program != "tee" for simple in harmless.doers(command))
        sure = not (steps > 1 or self._background or _may_be_polling(effect, output))
        if not sure and count > REPEATS:
            return None  # one judgement is enough
        return Loop("repeat", f"{key}.{failure}", advice, sure=sure)

    def _edited(self, path: str, old: str | None, new: str) -> Loop | None:
        """A swing is three edits of a file in a row: one made, taken back, and made again."""
        self._streaks = {}
        file = _hash(path)
        earlier = [edit for edit in self._edits if edit[0] == file]
        before = _hash(old) if old is not None else earlier[-1][2] if earlier else 0
        edit, undone = [file, before, _hash(new)], [file, _hash(new), before]
        self._edits.append(edit)
        if edit == undone or earlier[-2:] != [edit, undone]:
            return None
        advice = "your edits are swinging between two versions. Find why neither works first."
        return Loop("swing", f"{file}.{edit[1] ^ edit[2]}", advice, sure=True)

    def _ran_between(self, command: str, *, failed: bool) -> None:
        """What a command does to the counts of the others."""
        if not (harmless.only_checks if failed else harmless.only_looks)(command):
            self._streaks = {}
            if not failed:  # a version that works may be taken back only to see a test fail
                self._edits = []
        elif any(simple.program in harmless.MOVING for simple in parse(command).commands):
            # The host tells one folder for a whole batch, so a move may show nowhere else.
            self._streaks = {key: streak for key, streak in self._streaks.items() if streak[2]}


def _may_be_polling(effect: str, output: str) -> bool:
    not_yet = len(output) <= _POLL_ANSWER_CHARS and any(s in output.lower() for s in _NOT_YET)
    return effect == effects.PROBES or not_yet


def _signature(failure: Failure) -> int:
    if isinstance(failure, tuple):
        return _hash(f"{failure[0]} {failure_signature(failure[1])}")
    return failure


def failure_signature(output: str) -> str:
    """Equal for two runs that failed the same way, whatever their timings and addresses."""
    import re

    steady = re.sub(_VARYING, "", output[-_COMPARED_CHARS:].lower(), flags=re.MULTILINE)
    # Tests that run in parallel finish in any order.
    lines = sorted(" ".join(line.split()) for line in steady.split("\n"))
    return f"{_hash(' '.join(filter(None, lines))):08x}"


def _hides_failure(command: str, output: str) -> bool:
    """A failing run whose exit code a `| tail`, `|| true` or `; echo` has replaced."""
    ending = output[-600:]
    goes_on = "|" in command or ";" in command
    if not (goes_on and any(word in ending.lower() for word in ("fail", "error", "exception"))):
        return False
    import re

    runs = any(simple.program not in READERS | SEARCHERS for simple in harmless.doers(command))
    is_a_run = runs and effects.of(command) in (effects.UNKNOWN, effects.CHANGES)  # `| tee log`
    return is_a_run and re.search(_REPORTS_FAILURE, ending, re.MULTILINE) is not None


def _hash(text: str) -> int:
    return crc32(text.encode(errors="replace"))


JUDGE_INSTRUCTIONS = (
    f"A coding agent ran a command {REPEATS} times, and it failed the same way each time. "
    "Reply STUCK if rerunning it unchanged cannot help. Reply WAITING if it polls for something "
    "that is not ready yet. Reply with that one word."
)


def question(command: str, output: str) -> str:
    """What the local model is shown of an unclear case."""
    return f"Command: {command[:400]}\nEnd of the output:\n{output[-800:]}"


def is_stuck(answer: str) -> bool:
    return answer.strip(" \n*`\"'").upper().startswith("STUCK")
