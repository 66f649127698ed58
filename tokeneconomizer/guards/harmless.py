"""The tool calls that are known to change nothing. Any other is taken to edit."""

from tokeneconomizer.base.text import word_set
from tokeneconomizer.claude.tool_result import EDITING_TOOLS, READING_TOOLS, ToolResult
from tokeneconomizer.output.shell.command import Simple, parse

MOVING = ("cd", "pushd", "popd")
_ALWAYS = word_set(
    ": [ [[ ack ag basename bat batcat cat cd cmp column comm cut date df diff dirname du echo "
    "egrep env false fgrep file fold grep head hexdump id jq ls lsof md5sum netstat nl od paste "
    "pgrep printenv printf ps pwd readlink realpath rev seq sha256sum ss stat strings tac tail "
    "test tr true type uname wc whereis which whoami"
)
# Harmless without these options, of which a long one may be cut short or go on.
_WRITING_OPTIONS = {
    "find": ("-exec", "-ok", "-delete", "-fprint", "-fls"),
    "fd": ("--exec",),
    "rg": ("--pre",),
    "sort": ("--o", "--comp"),
    "tree": (),
    **{f"git {name}": ("--output",) for name in ("blame", "diff", "grep", "log", "show")},
    **dict.fromkeys(("git ls-files", "git rev-parse", "git status"), ()),
    **dict.fromkeys(("pip freeze", "pip list", "pip show", "npm list", "npm ls"), ()),
}
_WRITING_LETTERS = {"fd": "xX", "sort": "o", "tree": "o"}
_CHECKERS = ("pytest", "mypy", "pyright", "ruff check", "cargo check", "cargo test", "go vet")
_CHECKING_OPTIONS = ("-q", "-v", "-x", "-s", "-k", "--tb")
_PLAIN_WRAPPERS = word_set("command env nice sudo time timeout xargs")
_DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty")
_IN_BACKGROUND = ("Async agent launched", "Command running in background")
_SUBSTITUTIONS = ("$(", "`", "<(", ">(")


def starts_background_work(result: ToolResult) -> bool:
    if result.arguments.get("run_in_background") or result.text.startswith(_IN_BACKGROUND):
        return True
    command = result.command.rstrip()
    return "&" in command and (
        command[-1] == "&" or any(each.operator == "&" for each in parse(command).pipelines)
    )


def may_edit(result: ToolResult) -> bool:
    """Of any tool but Bash, where the command tells."""
    refused = result.tool in EDITING_TOOLS and result.failed
    return not (refused or result.tool in (*READING_TOOLS, "Bash"))


def doers(command: str) -> list[Simple]:
    """The programs of the line that may change something."""
    return [
        simple
        for simple in parse(command).commands
        # The commands of a `bash -c` are not where their span says, and are not all seen.
        if not (_only_looks(simple) and command.startswith(simple.words[0], simple.span[0]))
    ]


def shell_acts(command: str) -> bool:
    """Whether the shell itself writes a file, or runs commands that the parser does not list."""
    return redirects(command) or any(mark in command for mark in _SUBSTITUTIONS)


def redirects(command: str) -> bool:
    return any(
        ">" in each.operator
        and each.target not in _DEVICES
        and not (each.operator[-1] == "&" and each.target.isdecimal())
        for each in parse(command).redirections
    )


def only_looks(command: str) -> bool:
    return not (doers(command) or shell_acts(command))


def only_checks(command: str) -> bool:
    """It looks, or runs tests and checks with no option that could make them mend anything."""
    return not shell_acts(command) and all(
        simple.name in _CHECKERS
        and all(arg.startswith(_CHECKING_OPTIONS) for arg in simple.operands if arg[:1] == "-")
        for simple in doers(command)
    )


def _only_looks(simple: Simple) -> bool:
    program, args = simple.program, simple.args
    if not _PLAIN_WRAPPERS.issuperset(simple.wrappers):
        return False
    if args in (["--version"], ["-V"]):
        return not simple.path.startswith(".") and "." not in program  # a script may ignore it
    if simple.path.rpartition("/")[0] not in ("", "/bin", "/usr/bin"):
        return False
    options = [arg for arg in args if arg[:1] == "-"]
    operands = [arg for arg in args if arg[:1] != "-"]
    if simple.name in _WRITING_OPTIONS:
        letters = set("".join(option for option in options if option[:2] != "--"))
        writes = any(option.startswith(_WRITING_OPTIONS[simple.name]) for option in options)
        return not writes and letters.isdisjoint(_WRITING_LETTERS.get(program, ""))
    if program == "sed":
        return not "".join(options).strip("-nEr") and all(map(_only_prints, operands[:1]))
    if program == "awk":
        acts = any(mark in arg for arg in args for mark in (">", "|", "system"))
        return not acts and all(option.startswith("-F") for option in options)
    if program == "uniq":
        return len(operands) < 2
    if simple.name == "git branch":
        return set(simple.operands) <= {"-a", "-r", "-v", "-vv", "--list", "--show-current"}
    return program in _ALWAYS or (program == "command" and options in (["-v"], ["-V"]))


def _only_prints(script: str) -> bool:
    """A sed script such as `10,20p`, `/a/,/b/p` or `s/a/b/g`."""
    outside = "".join(script.split("/")[:: max(script.count("/"), 1)])
    return not outside.strip("0123456789,$;+ dgpqs") and "w " not in script.lower()
