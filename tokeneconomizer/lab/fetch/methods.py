"""A fetch method, and one call of it. The URL reaches it as a variable, never as shell code."""

import os
import re
import shlex
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from tokeneconomizer.base import process
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.lab import fingerprints, processes
from tokeneconomizer.lab.fetch.filtered import CURL
from tokeneconomizer.lab.fetch.score import ATTACHMENT, RESPONSE, STDERR
from tokeneconomizer.lab.run import CallResult
from tokeneconomizer.output.shell import command, programs

BUILT_IN = ("curl", "filter")
VARIABLES = {"{url}": "TE_URL", "{dir}": "TE_DIR"}

_NAMED = re.compile(r"([\w.+-]{1,40})=(.*)", re.S)
_PIECE = re.compile(r"\{url\}|\{dir\}|.", re.S)
_RUNS_CODE = re.compile(r"-[a-zA-Z]*[ce]|--eval|--command")
_RUNS_ITS_ARGUMENTS = ("eval", "ssh", "watch")
_SHELL_WORDS = programs.INCIDENTAL | {"", "for", "while", "until", "case", "read", "exec", "eval"}
MAX_BYTES = 100_000_000  # of all that one call returns
MAX_ATTACHMENTS = 200
_CHECK_SECONDS = 0.1


@dataclass(frozen=True)
class Method:
    name: str
    template: str | None = None  # None for a built-in one

    @classmethod
    def parse(cls, written: str) -> "Method":
        """`curl`, `filter`, NAME=TEMPLATE, or a template, which is named after its program."""
        if written in BUILT_IN:
            return cls(written)
        named = _NAMED.fullmatch(written)
        template = named[2] if named else written
        if "{url}" not in template and VARIABLES["{url}"] not in template:
            raise UserError(
                f"the method {written} has no {{url}}; use {' or '.join(BUILT_IN)}, "
                "or a template such as 'wget=wget -qO- {url}'"
            )
        _refuse_code(template)
        name = named[1] if named else command.parse(template).commands[0].program
        if name in BUILT_IN and named:
            raise UserError(f"{name} is a built-in method; give yours another name")
        return cls(f"{name}-template" if name in BUILT_IN else name, template)

    def line(self) -> str:
        if self.template is not None:
            return _with_variables(self.template)
        words = CURL if self.name == "curl" else process.module_command(f"{__package__}.filtered")
        return f'{shlex.join(words)} "${VARIABLES["{url}"]}"'

    def fingerprint(self, folder: str) -> str:
        """It covers the template, and the programs and scripts that it names, which must exist."""
        found: dict[str, str] = {"": self.template or self.name}
        if self.template is None and self.name == "filter":
            found["build"] = fingerprints.build()
        for simple in command.parse(self.template or "curl").commands:
            if simple.program in _SHELL_WORDS or "$" in simple.path:
                continue
            first = next((w for w in simple.words if w not in simple.assignments), "")
            name = os.path.expanduser(first if simple.wrappers else simple.path)
            path = shutil.which(os.path.join(folder, name) if "/" in name else name)
            if path is None:
                raise UserError(f"the method {self.name} needs {name}, which is not installed")
            found[name] = fingerprints.of_file(path)
            for word in simple.words:
                if os.path.isfile(script := os.path.join(folder, word)) and _is_script(script):
                    found[word] = fingerprints.of_file(script)
        return fingerprints.of_value(found)


def _is_script(path: str) -> bool:
    """A cookie jar or a log must not count, since a call may write to it."""
    endings = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".php", ".jar", ".lua")
    return path.endswith(endings) or os.access(path, os.X_OK)


def _refuse_code(template: str) -> None:
    """Inside `sh -c '...'` a second parser would read the URL, whatever the first one is told."""
    try:
        words = shlex.split(template)
    except ValueError as error:
        raise UserError(f"cannot read the template {template}: {str(error).lower()}") from None
    is_shell = not programs.SHELLS.isdisjoint(map(os.path.basename, words))
    inside_code = any(
        "{url}" in word and _RUNS_CODE.fullmatch(option) and (word != "{url}" or is_shell)
        for option, word in pairwise(words)
    )
    commands = command.parse(template).commands
    if not commands:
        raise UserError(f"the template {template} runs no program")
    if inside_code or (
        "{url}" in template and any(c.program in _RUNS_ITS_ARGUMENTS for c in commands)
    ):
        raise UserError(
            "{url} stands inside a program's text, where a URL could run as code; pass it as an "
            "argument of its own, or read the environment variable TE_URL there"
        )


def _with_variables(template: str) -> str:
    out, quote, escaped = [], "", False
    for piece in _PIECE.findall(template):
        if name := VARIABLES.get(piece):
            piece = {"": '"${%s}"', '"': "${%s}", "'": "'\"${%s}\"'"}[quote] % name
            escaped = False
        elif escaped:
            escaped = False
        elif piece == "\\" and quote != "'":
            escaped = True
        elif piece in "'\"" and quote in ("", piece):
            quote = "" if quote else piece
        out.append(piece)
    return "".join(out)


def fetch(method: Method, url: str, timeout: float, folder: str) -> CallResult:
    """`folder` is where the command runs. Files that it leaves in `{dir}` are its attachments."""
    with tempfile.TemporaryDirectory(prefix="te-fetch-", ignore_cleanup_errors=True) as scratch:
        top = Path(scratch)
        (top / "files").mkdir()
        values = {VARIABLES["{url}"]: url, VARIABLES["{dir}"]: str(top / "files")}
        paths = {RESPONSE: top / RESPONSE, STDERR: top / STDERR}
        ended = processes.complete(
            [*_shell(), "-c", method.line()],
            Path(folder),
            os.environ | _no_proxy_for_loopback() | values,
            timeout,
            stop_for=lambda: _over_limit(top),
            poll=_CHECK_SECONDS,
            grace=0,
            streams=(paths[RESPONSE], paths[STDERR]),
        )
        failure = ended.stopped or _over_limit(top) or ("exit_status" if ended.exit_code else None)
        if failure != "too_large":
            paths |= {ATTACHMENT + _name(path, top): path for path in _files(top / "files")}
        outputs = {name: _start_of(path) for name, path in paths.items()}
    ending = {
        "timeout": f"no answer within {timeout:g} s",
        "too_large": f"more than {MAX_BYTES:,} bytes or {MAX_ATTACHMENTS} files",
    }.get(failure or "", f"exit status {ended.exit_code}")
    return CallResult(outputs, failure, failure == "timeout", {"ending": ending}, ended.seconds)


def _shell() -> list[str]:
    """With pipefail, a failed request stays one when a converter reads its output."""
    return ["bash", "-o", "pipefail"] if shutil.which("bash") else [processes.SH]


def _no_proxy_for_loopback() -> dict[str, str]:
    listed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    return {} if listed == "*" else {"no_proxy": ",".join(filter(None, [listed, "127.0.0.1"]))}


def _over_limit(top: Path) -> str | None:
    with suppress(FileNotFoundError):  # The method may be removing files as we look.
        sizes = [path.stat().st_size for path in _files(top)]
        if sum(sizes) > MAX_BYTES or len(sizes) > MAX_ATTACHMENTS + 2:
            return "too_large"
    return None


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def _name(path: Path, top: Path) -> str:
    return os.fsencode(path.relative_to(top / "files")).decode(errors="backslashreplace")


def _start_of(path: Path) -> bytes:
    with open(path, "rb") as file:
        return file.read(MAX_BYTES)
