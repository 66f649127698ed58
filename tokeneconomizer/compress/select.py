"""What kind of command line or output this is, judged before any filter is imported."""

from tokeneconomizer.base import jsonlite
from tokeneconomizer.shell import programs
from tokeneconomizer.shell.command import Line, Simple

_GIT_READS = ("blame", "cat-file", "config", "ls-tree", "rev-list", "rev-parse")
_KEEPS_LISTING = programs.PASS_ALONG | programs.SEARCHERS | {"sort", "uniq"}
_SCRIPT_WORDS = ("test", "check", "lint", "build")


def is_verbatim(line: Line) -> bool:
    """Whether any of the output is a file's content, or data in a shape that was asked for."""
    if not line.real:
        return True
    if is_search(line):
        return False
    return any(
        _reads(first)
        or _searches(first)
        or any(later.program not in programs.PASS_ALONG for later in rest)
        for first, *rest in line.real
    )


def is_search(line: Line) -> bool:
    """Whether the output is the paths or the hits of one search."""
    if len(line.real) != 1:
        return False
    first, *rest = line.real[0]
    return (
        _searches(first)
        and not _reads(first)
        and all(later.program in _KEEPS_LISTING for later in rest)
        and not any("xargs" in later.wrappers and _reads(later) for later in rest)
    )


def is_html(text: str) -> bool:
    return any(tag in text[:8_000].lower() for tag in ("<!doctype html", "<html")) and (
        text.lstrip().startswith(("<", "% Total", "* ", "HTTP/"))
    )


def is_json(text: str) -> bool:
    """Whether the text is JSON: one value, or one on each line."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("{}", "[]"):
        return False
    return _parses(text) or all(map(_parses, text.split("\n")))


def runs_tasks(simple: Simple) -> bool:
    """`make test`, `npm run lint`, `./scripts/test.sh`: the command does not name the tool."""
    if simple.program in programs.TASK_RUNNERS or simple.program == "cmake":
        return True
    if simple.name in ("docker compose", "docker exec", "docker run"):
        return True
    if simple.name in ("git commit", "git push"):  # their hooks
        return True
    interpreted = simple.program in programs.SHELLS or simple.program == "python"
    if not interpreted and (simple.program in programs.PUBLIC or not simple.program):
        return False
    script = " ".join(simple.args[:2]) if interpreted else simple.program
    return not simple.has("-c") and any(word in script for word in _SCRIPT_WORDS)


def _parses(text: str) -> bool:
    try:
        jsonlite.loads(text)
    except ValueError:
        return False
    return True


def _searches(simple: Simple) -> bool:
    return simple.program in programs.SEARCHERS or simple.name in ("git grep", "git ls-files")


def _reads(simple: Simple) -> bool:
    if simple.program in programs.READERS or simple.has("--porcelain", "--help"):
        return True
    if simple.program == "git":
        if simple.subcommand == "show":  # REV:FILE
            return any(":" in arg and not arg.startswith("-") for arg in simple.operands)
        if simple.subcommand == "status":
            short = (arg for arg in simple.operands if arg[:1] == "-" and arg[1:2] not in "-u")
            return simple.has("--short") or any("s" in arg or "z" in arg for arg in short)
        return simple.subcommand in _GIT_READS or simple.has("-z")
    if simple.program in programs.REMOTE:
        return any(word in programs.READERS for arg in simple.args for word in arg.split())
    return False
