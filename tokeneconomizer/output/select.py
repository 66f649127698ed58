"""What kind of command line or output this is, judged before any filter is imported."""

from tokeneconomizer.base import jsonlite
from tokeneconomizer.output.shell import programs
from tokeneconomizer.output.shell.command import Pipeline, ShellLine, Simple

_GIT_READS = ("blame", "cat-file", "config", "ls-tree", "rev-list", "rev-parse")
_KEEPS_LISTING = programs.PASS_ALONG | programs.SEARCHERS | {"sort", "uniq"}
_ANSWER_IN_JSON = ("aws", "az", "cargo", "curl", "docker", "gcloud", "gh", "http", "kubectl")
_DATA_FILES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".log", ".db", ".sqlite", ".sql")
_OTHER_OUTPUT = ("stdout", "stderr", "subprocess", "system(", "exec", "spawn", "puts", "echo", "`")
_SCRIPT_WORDS = ("test", "check", "lint", "build")


def is_verbatim(line: ShellLine) -> bool:
    """Whether any of the output is a file's content, or data in a shape that was asked for."""
    return not line.real or (not is_search(line) and any(map(gives_data, line.real)))


def is_all_data(line: ShellLine) -> bool:
    """Whether all of the output is data, so that no filter applies to any part of it."""
    return not is_search(line) and all(gives_data(step) or is_quiet(step) for step in line.real)


def gives_data(step: Pipeline) -> bool:
    first, *rest = step
    return _reads(first) or _searches(first) or not all(map(_passes_along, rest))


def is_quiet(step: Pipeline) -> bool:
    """Whether it edits or writes files, and prints no more than an error or a set phrase."""
    last = step[-1]
    if last.writes_to_file:
        return True
    if last.program in ("sed", "perl"):
        return last.has("--in-place") or any("i" in arg[:4] for arg in _short_options(last))
    if (code := _inline_code(last)) is not None:
        return _prints_no_data(code)
    return last.name in programs.QUIET and not last.has("-v", "--verbose", "-n", "-p")


def gives_names_or_hits(step: Pipeline) -> bool:
    """Whether each line starts with a path or a number, and so is like no tool's report."""
    first = step[0]
    if not all(later.program in _KEEPS_LISTING for later in step[1:]) or first.has("-exec"):
        return False
    if any("xargs" in simple.wrappers for simple in step) or first.has("--column", "--vimgrep"):
        return False
    if first.name in ("ls", "find", "fd", "wc", "git ls-files", "git status", "git rev-parse"):
        return True
    return _searches(first) and any("n" in option for option in _short_options(first))


def names_a_data_file(simple: Simple) -> bool:
    return any(arg.endswith(_DATA_FILES) for arg in simple.args) or any(
        each.operator == "<" and each.target != "/dev/null" for each in simple.redirections
    )


def may_reshape_json(simple: Simple) -> bool:
    """Whether JSON from it is an answer, as against a file whose layout may matter."""
    if names_a_data_file(simple) or any("pretty" in arg or "indent" in arg for arg in simple.args):
        return False
    if simple.program in _ANSWER_IN_JSON:
        return not any("raw" in arg or arg in ("exec", "run", "s3") for arg in simple.args)
    asks_for_json = any(arg.endswith("json") for arg in simple.args)
    return asks_for_json or not (simple.args or simple.program in programs.PUBLIC)


def is_search(line: ShellLine) -> bool:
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
    return text.lstrip().startswith(("<", "% Total", "* ", "HTTP/")) and any(
        tag in text[:8_000].lower() for tag in ("<!doctype html", "<html")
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


def _short_options(simple: Simple) -> list[str]:
    return [arg for arg in simple.operands if arg[:1] == "-" != arg[1:2]]


def _passes_along(simple: Simple) -> bool:
    """`grep -v` only takes lines away. Any other search picks the lines that are wanted."""
    if simple.program in ("grep", "egrep", "rg"):
        flags = set("".join(_short_options(simple)))
        return "v" in flags and flags <= set("-vEFPeiw")
    return simple.program in programs.PASS_ALONG and "xargs" not in simple.wrappers


def _inline_code(simple: Simple) -> str | None:
    """The program of `python -c PROGRAM`, or of `python - <<END`."""
    if (options := programs.INTERPRETERS.get(simple.program)) is None:
        return None
    for option, code in zip(simple.args, simple.args[1:], strict=False):
        if option in options:
            return code
    if simple.args[:1] not in ([], ["-"]):
        return None
    return next((each.document for each in simple.redirections if each.document), None)


def _prints_no_data(code: str) -> bool:
    """Whether it writes a file, and all that it prints is remarks such as "done"."""
    if "write" not in code or any(word in code for word in _OTHER_OUTPUT):
        return False
    calls = code.replace("console.log", "print").split("print")[1:]
    phrases = (call.replace("'", '"').split('"', 2) for call in calls)
    return all(
        parts[0] in ("(", "(f") and "".join(parts[1:2])[:1].isalpha() and "\\n" not in parts[1]
        for parts in phrases
    )


def _searches(simple: Simple) -> bool:
    return simple.program in programs.SEARCHERS or simple.name in ("git grep", "git ls-files")


def _reads(simple: Simple) -> bool:
    if simple.program in programs.READERS or simple.has("--porcelain", "--help"):
        return True
    if simple.program in programs.DATA_CLIENTS or _inline_code(simple) is not None:
        return True
    if simple.program in programs.FORMATTERS:
        return not simple.has("--check", "--write", "-w", "-l")
    if simple.program == "git":
        if simple.subcommand == "show":  # REV:FILE
            return any(":" in arg and not arg.startswith("-") for arg in simple.operands)
        if simple.subcommand == "status":
            short = (arg for arg in simple.operands if arg[:1] == "-" and arg[1:2] not in "-u")
            return simple.has("--short") or any("s" in arg or "z" in arg for arg in short)
        return simple.subcommand in _GIT_READS or simple.has("-z")
    if simple.program in programs.REMOTE:
        words = {word for arg in simple.args for word in arg.split()}
        return bool(words & (programs.READERS | programs.DATA_CLIENTS)) or any(
            program in words and not words.isdisjoint(options)
            for program, options in programs.INTERPRETERS.items()
        )
    return False
