"""How a command starts its program (`uv run pytest`), without any of its arguments."""

import os

from tokeneconomizer.output.shell import programs
from tokeneconomizer.output.shell.command import ShellLine, Simple

_MAX_CHARS = 60
_NEUTRAL = {"time": 1, "nohup": 1, "timeout": 2}  # wrappers that change nothing, and their words
_SETS_UP = ("source", ".", "export", "nvm", "conda", "pyenv", "eval")
_RAISES_RIGHTS = frozenset(("sudo", "doas"))  # never a habit to teach
_KEYWORDS = ("if", "then", "elif", "else", "do")
_NO_MODULE = "ModuleNotFoundError: No module named"
_STARTING_CHARS = 4_000


def is_plain(launcher: str) -> bool:
    """Only names and paths: no option but `-m`, no value, nothing that a shell would act on."""
    words = launcher.split(" ")
    return (
        len(launcher) <= _MAX_CHARS
        and len(words) <= 5
        and all(word == "-m" or word[:1] not in "-" for word in words)
        and all(c.isascii() and (c.isalnum() or c in " _./+-") for c in launcher)
    )


def of(simple: Simple, line: ShellLine) -> str | None:
    """None where the line does something else that may be why the program starts, or does not."""
    words = simple.words[: len(simple.words) - len(simple.args)]
    while words and words[0] in _NEUTRAL:
        words = words[_NEUTRAL[words[0]] :]
    if simple.program in programs.SHELLS and simple.args and simple.args[0].endswith(".sh"):
        words = [*words, simple.args[0]]
    elif simple.program == "docker" and simple.args[:1] == ["compose"]:
        words = [*words, "compose"]
    if not words or words[0] in _KEYWORDS or not _RAISES_RIGHTS.isdisjoint(words):
        return None
    others = {other.program for other in line.commands if other is not simple}
    return (
        launcher if others.isdisjoint(_SETS_UP) and is_plain(launcher := " ".join(words)) else None
    )


def is_relative(launcher: str) -> bool:
    """Whether it names a file that is found from one folder only."""
    words = launcher.split(" ")
    return any(word[:1] != "/" and ("/" in word or word.endswith(".sh")) for word in words)


def did_not_start(launcher: str, output: str) -> bool:
    """Whether the shell or Python says so of this very launcher. Nothing is taken from the text."""
    first, last = launcher.split(" ")[0], launcher.split(" ")[-1]
    causes = ("command not found", "not found", "No such file or directory", "Permission denied")
    endings = [
        f": {first}: {cause}" for cause in (*causes, "cannot execute: required file not found")
    ]
    endings += [f": {cause.lower()}: {first}" for cause in causes]  # zsh
    endings += [f"No module named {last}", f"No module named '{last}'", f"spawn: `{last}`"]
    return any(
        f": {line}".rstrip().endswith(tuple(endings))
        or (first in line and "bad interpreter" in line)
        for line in output[-2_000:].split("\n")
    )


def lacks_a_module(output: str) -> bool:
    """Python started, but outside the environment that has the project's packages."""
    return _NO_MODULE in output[-_STARTING_CHARS:]


def are_variants(failed: str, worked: str) -> bool:
    """Two ways to start one program: `python` and `python3`, `./x.sh` and `bash x.sh`."""
    if failed == worked or _program(failed) != _program(worked):
        return False
    first = failed.split(" ")[-1]
    if "/" not in first or is_same_file(failed, worked):
        return True
    # Two files of one name are one program only as installed copies of a known tool.
    installed = os.path.dirname(first).endswith(("bin", "Scripts"))
    return installed and _program(failed) in programs.PUBLIC


def is_same_file(failed: str, worked: str) -> bool:
    first, second = (launcher.split(" ")[-1] for launcher in (failed, worked))
    return "/" in first and os.path.normpath(first) == os.path.normpath(second)


def _program(launcher: str) -> str:
    name = Simple([launcher.replace("docker compose", "docker-compose").split(" ")[-1]]).program
    return {"fdfind": "fd", "batcat": "bat", "gmake": "make"}.get(name, name)
