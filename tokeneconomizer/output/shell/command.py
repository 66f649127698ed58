"""The one reader of shell command lines. It takes linear time and never raises.

line = parse("cd app && CI=1 uv run python -m pytest -q 2>&1 | tail -5")
line.main.program, line.main.args, line.main.wrappers
    == "pytest", ["-q"], ["uv run", "python -m"]
line.pipelines[1].operator, line.main.span, line.main.redirections[0].operator
    == "&&", (10, 46), "2>&"
"""

from tokeneconomizer.output.shell import lexer, programs

_KEYWORDS = frozenset(("!", "{", "}", "if", "then", "elif", "else", "fi", "do", "done", "esac"))
_ALIASES = {"py.test": "pytest", "pypy": "python", "nodejs": "node", "vue-tsc": "tsc"}
_VERSIONED = ("python", "pypy", "pip", "gcc", "g++", "clang", "clang++")
_SYSTEM_FOLDERS = ("/bin/", "/usr/bin/")
_MAX_NESTED_SHELLS = 3
_WRAPPING = {name.split()[0] for name in programs.WRAPPERS}


class Redirection:
    """`2> log` has the operator "2>" and the target "log". A here-document has its `document`."""

    def __init__(self, operator: str, target: lexer.Token) -> None:
        self.operator, self.target, self.document = operator, target.text, target.document


class Simple:
    """One program with its arguments. `span` is its place in the line, with its redirections."""

    def __init__(self, words: list[str], span: tuple[int, int] = (0, 0)) -> None:
        self.words, self.span = words, span
        self.redirections: list[Redirection] = []
        self.assignments: list[str] = []
        self.wrappers: list[str] = []
        at = self._unwrap()
        self.path = words[at] if at < len(words) else ""  # the program as it was written
        self.program = _program(self.path)
        is_builtin = self.program in programs.BUILTINS
        if (is_builtin and "/" in self.path and not self.path.startswith(_SYSTEM_FOLDERS)) or (
            self.program == "test" and self.wrappers
        ):
            self.program += "-script"  # `./export` or `pdm run test`, not the shell's own
        self.args = words[at + 1 :]
        at = _after_options(self.args, 0, programs.LEADING_OPTIONS.get(self.program, ()))
        if self.program == "node" and "--test" in self.args[: at + 1]:
            at = self.args.index("--test")  # an option that acts as a subcommand
        known = at < len(self.args) and self.args[at] in programs.SUBCOMMANDS.get(self.program, ())
        self.subcommand = self.args[at] if known else ""
        self.operands = self.args[at + 1 :] if known else self.args  # what follows the subcommand
        # Such as "git status" or "pytest". It may be the name of a private script.
        self.name = f"{self.program} {self.subcommand}".rstrip()

    @property
    def text(self) -> str:
        """The name and what follows it: no wrapper, folder, quote or leading option."""
        return " ".join([self.name, *self.operands])

    def has(self, *options: str) -> bool:
        """Whether one of the options is given, alone or as `option=value`."""
        return any(arg.partition("=")[0] in options for arg in self.operands)

    @property
    def writes_to_file(self) -> bool:
        """Whether its standard output goes to a file, and so is not in the line's output."""
        return any(
            each.operator.removeprefix("1") in (">", ">>", ">|", "&>", "&>>")
            and each.target not in ("/dev/stdout", "/dev/stderr")
            for each in self.redirections
        )

    def _unwrap(self) -> int:
        words, at = self.words, 0
        while at < len(words):
            if words[at] in _KEYWORDS:
                at += 1
            elif "=" in words[at] and words[at].partition("=")[0].isidentifier():
                self.assignments.append(words[at])
                at += 1
            else:
                wrapper, inner = _wrapper(words, at)
                if not wrapper or inner >= len(words):
                    break
                self.wrappers.append(wrapper)
                at = inner
        return at


class Pipeline(list[Simple]):
    """`operator` joins it to the one before: "&&", "||", ";", "&", a newline, or "" at first."""

    def __init__(self, first: Simple, operator: str) -> None:
        super().__init__([first])
        self.operator = operator


class ShellLine:
    """A whole command line: its pipelines in order. Those of a `bash -c` stand in its place.

    `redirections` are all that the line has, also a group's, which no command holds.
    """

    def __init__(self, pipelines: list[Pipeline], redirections: tuple[Redirection, ...] = ()):
        self.pipelines, self.redirections = pipelines, redirections
        self.commands = [simple for pipeline in pipelines for simple in pipeline]
        # Those that do the work, as against `cd x`, `export A=1` or `|| true`.
        self.real = [
            pipeline
            for pipeline in pipelines
            if any(s.program and s.program not in programs.INCIDENTAL for s in pipeline)
        ]
        # The one command whose output this is, whole or cut by `head` or `tail`.
        self.main: Simple | None = None
        if len(self.real) == 1 and all(s.program in programs.PASS_ALONG for s in self.real[0][1:]):
            self.main = self.real[0][0]


_latest: dict[str, ShellLine] = {}


def parse(command: str) -> ShellLine:
    """The latest line is remembered, since each handler of a hook call asks for the same one."""
    if (line := _latest.get(command)) is None:
        _latest.clear()
        line = _latest[command] = _line(command, _MAX_NESTED_SHELLS)
    return line


def family(command: str) -> str:
    """A public name for the command: "git status", "pytest", "compound" or "other"."""
    line = parse(command)
    names = {
        first.name if first.program in programs.PUBLIC else "other"
        for first, *_ in line.real or line.pipelines[-1:]
    }
    return "compound" if len(names) > 1 else names.pop() if names else "other"


def _line(command: str, depth: int) -> ShellLine:
    pipelines: list[Pipeline] = []
    redirections: list[Redirection] = []
    operator, piped = "", False
    for simple, after in _commands(command):
        redirections += simple.redirections
        if simple.words:
            if piped and pipelines:
                pipelines[-1].append(simple)
            elif depth and (script := _inline_script(simple)):
                inner = _line(script, depth - 1)
                redirections += inner.redirections
                pipelines += _in_place_of(simple, operator, inner)
                operator = ""
            elif simple.program or simple.assignments:
                pipelines.append(Pipeline(simple, operator))
                operator = ""
            piped = False
        if after in ("|", "|&"):
            piped = True
        elif pipelines and not piped and after not in "()" and not (operator and after == "\n"):
            operator = after
    return ShellLine(pipelines, tuple(redirections))


def _commands(command: str) -> list[tuple[Simple, str]]:
    """Each simple command, which may be empty, with the operator that ends it."""
    found = []
    words: list[str] = []
    redirections: list[Redirection] = []
    redirecting, span = "", None
    for token in [*lexer.scan(command), lexer.Token(";", 0, 0, is_operator=True)]:
        if token.is_operator and "<" not in token.text and ">" not in token.text:
            simple = Simple(words, span or (0, 0))
            simple.redirections = redirections
            found.append((simple, token.text))
            words, redirections, redirecting, span = [], [], "", None
            continue
        span = (span[0] if span else token.start, token.end)
        if token.is_operator:
            redirecting = token.text
        elif redirecting:
            redirections.append(Redirection(redirecting, token))
            redirecting = ""
        else:
            words.append(token.text)
    return found


def _in_place_of(shell: Simple, operator: str, script: ShellLine) -> list[Pipeline]:
    """A script has lost its quotes, so its commands have no place in the line but the shell's.

    What the shell's own input and output are redirected to holds for each of them.
    """
    for simple in script.commands:
        simple.span = shell.span
    for pipeline in script.pipelines:
        pipeline[-1].redirections = [*shell.redirections, *pipeline[-1].redirections]
    for pipeline in script.pipelines[:1]:
        pipeline.operator = operator
    return script.pipelines


def _inline_script(simple: Simple) -> str:
    """The SCRIPT of `bash -c SCRIPT`."""
    if simple.program in programs.SHELLS and len(simple.args) > 1:
        option = simple.args[0]
        if option[:1] == "-" and option[1:].isalpha() and "c" in option:
            return simple.args[1]
    return ""


def _program(path: str) -> str:
    name = path.rpartition("/")[2].removesuffix(".exe")
    if "@" in name[1:]:  # npx eslint@9
        name = name.rpartition("@")[0]
    if (bare := name.rstrip("0123456789.-")) in _VERSIONED:
        name = bare
    return _ALIASES.get(name, name)


def _after_options(words: list[str], at: int, with_value: frozenset[str] | tuple[str, ...]) -> int:
    while at < len(words) and words[at].startswith(("-", "+")):
        at += 2 if words[at] in with_value else 1
    return at


def _wrapper(words: list[str], at: int) -> tuple[str, int]:
    """The wrapper that starts at `at`, or "", and where the command inside it starts."""
    program = _program(words[at])
    if program == "python":
        at += 1
        while at < len(words) and words[at][:1] == "-" and words[at] not in ("-m", "-c"):
            at += 2 if words[at] in ("-W", "-X") else 1
        return ("python -m" if words[at : at + 1] == ["-m"] else ""), at + 1
    if program.partition(" ")[0] not in _WRAPPING:
        return "", at
    rest = at + 1
    if program not in programs.WRAPPERS:
        rest = _after_options(words, rest, programs.LEADING_OPTIONS.get(program, ()))
    for length in range(3):
        name = " ".join([program, *words[rest : rest + length]])
        if name in programs.WRAPPERS:
            inner = _after_options(words, rest + length, programs.WRAPPERS[name])
            if name == "command" and inner > rest:  # `command -v x` runs nothing
                break
            return name, inner + (name == "timeout")  # its duration
    return "", at
