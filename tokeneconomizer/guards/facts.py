"""Per repository: a launcher that did not start, and the variant of it that worked."""

import os

from tokeneconomizer.base import files, jsonlite, paths
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import size
from tokeneconomizer.guards import launchers

VERSION = 1
RULE = 2  # by which facts are learned. The first, which a file does not name, learned false ones.
MAX_BYTES = 360  # 150 tokens, even of text as dense as this
MAX_PER_REPO = 12


def repo_key(folder: str) -> str:
    """The top of the git checkout that holds the folder, or else the folder."""
    folder = os.path.realpath(folder)
    return paths.checkout_of(folder) or folder


def file() -> str:
    return os.path.join(paths.home(), "facts.json")


def load() -> dict[str, list[Json]]:
    """By repository, its facts, oldest first. Each has `failed`, `works` and `learned`.

    One that an earlier rule learned has `unproven` too.
    """
    if not os.path.exists(file()):
        return {}
    try:
        stored = jsonlite.loads(files.read_user_text(file(), 20_000_000))
        if stored["v"] != VERSION:
            raise Fault("facts_invalid", f"{file()} is of a newer version; update the plugin")
        is_old = stored.get("rule") != RULE
        return {
            # Checked again here, since the text goes to the model.
            repo: [
                {"failed": fact["failed"], "works": fact["works"], "learned": int(fact["learned"])}
                | ({"unproven": True} if is_old or fact.get("unproven") else {})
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
    stored = {"v": VERSION, "rule": RULE, "repos": repos}
    files.write_atomic(file(), jsonlite.dumps(stored).encode())


def is_safe(fact: Json) -> bool:
    """Whether it may be told. An unproven fact may, where this machine shows that it is harmless.

    That is so if the first launcher is not installed, or is the second under another name.
    """
    if not fact.get("unproven"):
        return True
    from shutil import which

    failed, works = (which(fact[key].split(" ")[0]) for key in ("failed", "works"))
    if not works or "/" in fact["failed"] + fact["works"]:
        return False
    if not failed:
        return True
    side_by_side = os.path.dirname(failed) == os.path.dirname(works)
    bare = " " not in fact["failed"] + fact["works"]
    return bare and side_by_side and os.path.samefile(failed, works)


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
