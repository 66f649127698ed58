"""Per repository: a launcher that did not start, and the variant of it that worked."""

import os
import time

from tokeneconomizer.base import files, jsonlite, paths
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import size
from tokeneconomizer.guard import launchers
from tokeneconomizer.shell.command import parse

VERSION = 1
MAX_BYTES = 360  # 150 tokens, even of text as dense as this
MAX_PER_REPO = 12
PATIENCE = 5  # commands within which a variant still answers a failure
_MAX_COMMANDS = 20  # looked at in one line


def repo_key(folder: str) -> str:
    """The top of the git checkout that holds the folder, or else the folder."""
    top = folder = os.path.realpath(folder)
    while not os.path.exists(os.path.join(top, ".git")):
        if top == (top := os.path.dirname(top)):
            return folder
    return top


def file() -> str:
    return os.path.join(paths.home(), "facts.json")


def load() -> dict[str, list[Json]]:
    """By repository, its facts, oldest first. Each has `failed`, `works` and `learned`."""
    if not os.path.exists(file()):
        return {}
    try:
        stored = jsonlite.loads(files.read_user_text(file(), 20_000_000))
        if stored["v"] != VERSION:
            raise Fault("facts_invalid", f"{file()} is of a newer version; update the plugin")
        return {
            # Checked again here, since the text goes to the model.
            repo: [
                {"failed": fact["failed"], "works": fact["works"], "learned": int(fact["learned"])}
                for fact in known
                if launchers.is_plain(fact["failed"]) and launchers.is_plain(fact["works"])
            ]
            for repo, known in stored["repos"].items()
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        message = f"{file()} is damaged; run `te facts forget --everywhere`"
        raise Fault("facts_invalid", message) from None


def store(repo: str, known: list[Json]) -> None:
    repos = {key: value for key, value in {**load(), repo: known}.items() if value}
    files.write_atomic(file(), jsonlite.dumps({"v": VERSION, "repos": repos}).encode())


def observe(
    known: list[Json], unanswered: Json, command: str, output: str, *, succeeded: bool
) -> tuple[list[Json], Json]:
    """The facts after this command, and the failed launchers that still wait for a variant.

    Each waits with the commands that it has left, and whether it only lacked a module.
    """
    line = parse(command)
    waiting = {
        failed: [left - 1, lacks] for failed, (left, lacks) in unanswered.items() if left > 1
    }
    may_have_failed = not succeeded or len(line.commands) > 1  # a pipe hides the exit code
    for simple in line.commands[:_MAX_COMMANDS]:
        if simple.name == "pip install" and succeeded:  # the first launcher may work now
            waiting = {
                failed: state
                for failed, state in waiting.items()
                if not (state[1] or failed.split(" ")[-1] in simple.args)
            }
        launcher = launchers.of(simple, line)
        if launcher is None:
            continue
        answered = [failed for failed in unanswered if launchers.are_variants(failed, launcher)]
        if launchers.did_not_start(launcher, output):
            if may_have_failed:
                known = [fact for fact in known if fact["works"] != launcher]
                waiting[launcher] = [PATIENCE, False]
        elif simple is not line.main:
            continue
        elif may_have_failed and launchers.lacks_a_module(output):
            waiting[launcher] = [PATIENCE, True]  # no fact is dropped: the code may be at fault
        elif succeeded:
            known = [fact for fact in known if fact["failed"] not in (launcher, *answered)]
            now = int(time.time())
            known += [{"failed": failed, "works": launcher, "learned": now} for failed in answered]
            waiting = {k: v for k, v in waiting.items() if k not in (launcher, *answered)}
        else:  # a variant whose tests fail at first may yet work
            waiting |= {failed: [PATIENCE, unanswered[failed][1]] for failed in answered}
    return known[-MAX_PER_REPO:], waiting


def briefing(known: list[Json]) -> str:
    """What a new session is told: the newest facts that fit, or nothing."""
    text = ""
    for count in range(1, len(known) + 1):
        pairs = (f"`{fact['works']}`, not `{fact['failed']}`" for fact in known[-count:])
        longer = f"tokeneconomizer: here use {'; '.join(pairs)}."
        if size(longer) > MAX_BYTES:
            break
        text = longer
    return text
