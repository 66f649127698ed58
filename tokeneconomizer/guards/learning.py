"""Learns a fact from two tries at one job, in one folder, with nothing changed between them."""

import os
import time
from zlib import crc32

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.guards import facts, harmless, launchers
from tokeneconomizer.output.shell.command import ShellLine, Simple, parse

PATIENCE = 5  # commands within which a variant still answers a failure
_MAX_COMMANDS = 20  # looked at in one line
_VERBOSITY = ("-q", "-v", "-vv", "--quiet", "--verbose")
_TROUBLE = ("error", "traceback", "not found", "no such", "denied")
_PASSING = ("/tmp/", "/var/folders/", "/private/")


class _Try:
    """One program of a command line, and whether its launcher started it."""

    def __init__(self, launcher: str, simple: Simple, result: ToolResult) -> None:
        self.launcher, self.simple, self.result = launcher, simple, result
        line = parse(result.command)
        may_have_failed = result.failed or len(line.commands) > 1
        self.unstarted = may_have_failed and launchers.did_not_start(launcher, result.output)
        self.worked = not self.unstarted and simple is line.main and _worked(simple, result)

    def contradicts(self, fact: Json) -> bool:
        if self.unstarted:
            return bool(fact["works"] == self.launcher)
        return self.worked and fact["failed"] == self.launcher


class Learner:
    """Follows one agent's tool calls. `memory` is plain JSON, and holds launchers and hashes."""

    def __init__(self, memory: Json, turn: str, repo: str) -> None:
        self._turn, self._repo = turn, repo
        # Between two prompts the user may have changed anything.
        current = memory if memory.get("turn") == turn else {}
        self._waiting: dict[str, Json] = dict(current.get("waiting", {}))  # by failed launcher
        self._fresh: list[Json] = list(current.get("fresh", ()))  # learned in this batch
        self._background = bool(current.get("background"))

    def memory(self) -> Json:
        kept = {"waiting": self._waiting, "fresh": self._fresh, "background": self._background}
        return {"turn": self._turn, **kept} if any(kept.values()) else {}

    def ran(self, known: list[Json], result: ToolResult, shell_folder: str) -> list[Json]:
        """The facts after a Bash call."""
        if harmless.starts_background_work(result):
            self._background = True
        if self._background or result.obstacle == "unfinished":
            self._waiting = {}
        if result.obstacle == "unfinished":
            return known
        line, before = parse(result.command), self._waiting
        folder = _folder(line, shell_folder)
        self._waiting = {}
        if before and harmless.only_looks(result.command):
            self._waiting = {
                k: {**v, "left": v["left"] - 1} for k, v in before.items() if v["left"] > 1
            }
        if not os.path.join(folder, "").startswith(os.path.join(self._repo, "")):
            return known
        for simple in line.commands[:_MAX_COMMANDS]:
            launcher = launchers.of(simple, line)
            if launcher and (folder == self._repo or not launchers.is_relative(launcher)):
                tried = _Try(launcher, simple, result)
                known = [fact for fact in known if not tried.contradicts(fact)]
                if simple is line.main and _does_nothing_else(result.command, simple):
                    known = self._tried(known, before, tried, folder)
        return known[-facts.MAX_PER_REPO :]

    def batch_ended(self, known: list[Json], calls: list[ToolResult]) -> list[Json]:
        """Other tools than Bash show only now, so a fact may have to be taken back."""
        fresh, self._fresh = self._fresh, []
        self._background |= any(map(harmless.starts_background_work, calls))
        edits = [at for at, call in enumerate(calls) if harmless.may_edit(call)]
        if not edits:
            return known
        later = {call.id for call in calls[edits[-1] + 1 :]}
        self._waiting = {k: v for k, v in self._waiting.items() if v["call"] in later}
        return [fact for fact in known if fact not in fresh]

    def files_awaited(self) -> dict[str, str]:
        """By failed launcher, the file that was missing or could not be run."""
        return {failed: each["file"] for failed, each in self._waiting.items() if each["file"]}

    def mended(self, failed: str) -> None:
        del self._waiting[failed]

    def _tried(
        self, known: list[Json], before: dict[str, Json], tried: _Try, folder: str
    ) -> list[Json]:
        launcher, result, unstarted = tried.launcher, tried.result, tried.unstarted
        job = _job(launcher, tried.simple, folder)
        answered = {
            failed: each
            for failed, each in before.items()
            if each["job"] == job and launchers.are_variants(failed, launcher)
        }
        if tried.worked:
            new = [
                {"failed": failed, "works": launcher, "learned": int(time.time())}
                for failed, each in answered.items()
                # A file that was missing and now runs has been made since.
                if not (each["missing"] and launchers.is_same_file(failed, launcher))
                and not self._is_passing(launcher)
            ]
            self._fresh += new
            replaced = [fact["failed"] for fact in new]
            return [fact for fact in known if fact["failed"] not in replaced] + new
        self._waiting |= answered  # a variant whose tests fail at first may yet work
        if unstarted:
            self._waiting |= before  # it has changed nothing
        # Which modules Python finds depends on the folder, and a fact holds for the repository.
        lacks = folder == self._repo and launchers.lacks_a_module(result.output)
        if (unstarted or lacks) and not self._background:
            program, broken = launcher.split(" ")[0], "interpreter" in result.output
            of_file = unstarted and "/" in program and not broken and " " not in launcher
            self._waiting[launcher] = {
                "job": job,
                "left": PATIENCE,
                "call": result.id,
                "missing": of_file and "no such file" in result.output.lower(),
                "file": os.path.join(folder, program)
                if of_file and "required file" not in result.output
                else "",
            }
        return known

    def _is_passing(self, launcher: str) -> bool:
        """A program in a temporary folder will not be there for a later session."""
        words = launcher.split(" ")
        return any(w.startswith(_PASSING) and not w.startswith(f"{self._repo}/") for w in words)


def _worked(simple: Simple, result: ToolResult) -> bool:
    """By its exit code. Where a pipe or a later command hides that, by output with no trouble."""
    line = parse(result.command)
    if result.failed or any(pipeline.operator == "||" for pipeline in line.pipelines):
        return False
    if simple is line.commands[-1]:
        return True
    said = result.output.lower()
    is_hushed = any(each.target == "/dev/null" for each in simple.redirections)
    ends_in_view = (
        all(other.program != "head" for other in line.commands) or simple.program != "pytest"
    )
    return (
        bool(said.strip())
        and ends_in_view
        and not (is_hushed or any(sign in said for sign in _TROUBLE))
    )


def _does_nothing_else(command: str, simple: Simple) -> bool:
    alone = all(other.span == simple.span for other in harmless.doers(command))
    in_own_shell = command.startswith(simple.words[0], simple.span[0])
    return alone and in_own_shell and not harmless.shell_acts(command)


def _job(launcher: str, simple: Simple, folder: str) -> int:
    """Equal for two commands that differ in their launchers alone."""
    in_launcher = len(simple.args[:1]) if simple.args[:1] == launcher.split(" ")[1:][-1:] else 0
    args = [arg for arg in simple.args[in_launcher:] if arg not in _VERBOSITY]
    fed = [each.document or each.target for each in simple.redirections if "<" in each.operator]
    return crc32(repr([folder, args, fed]).encode(errors="replace"))


def _folder(line: ShellLine, shell_folder: str) -> str:
    """Where the line does its work; empty if that is in doubt."""
    moves = [simple for simple in line.commands if simple.program in harmless.MOVING]
    if not moves:
        return shell_folder
    target = "".join(moves[0].args)
    is_plain = target and target[0] not in "-~" and ".." not in target and "$" not in target
    if moves != line.commands[:1] or not is_plain:
        return ""
    # The host tells the folder after the command, which has not moved if the command failed.
    has_moved = shell_folder.endswith(os.sep + os.path.normpath(target))
    return shell_folder if has_moved else os.path.normpath(os.path.join(shell_folder, target))
