"""A small project in a temporary folder, whose commands go through the real hooks."""

import importlib.util
import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from tokeneconomizer.base import paths
from tokeneconomizer.claude import limits
from tokeneconomizer.lab import processes
from tokeneconomizer.lab.sandbox import HookSandbox, bash_result

PROMPTS = ("fix the rounding bug in prices.py", "yes, go ahead", "/review")

_SECONDS = 600
_MOD_RESULT = "mod.result"
_CODE = os.path.dirname(paths.PACKAGE)
_HANDLE = (
    "import sys; sys.path.insert(0, sys.argv[1]); "
    f"from tokeneconomizer.hook.main import main; main({_MOD_RESULT!r})"
)
_PRICES = "def with_tax(cents):\n    return cents + {}\n"
_TESTS = """\
import unittest

from prices import with_tax


class Prices(unittest.TestCase):
"""
_TEST = """\
    def test_tax_on_{cents:03}_cents(self):
        self.assertEqual(with_tax({cents}), {total})

"""


@dataclass(frozen=True)
class DemoStep:
    title: str
    command: str
    before: str
    after: str


def steps(sandbox: HookSandbox) -> Iterator[DemoStep]:
    _make_project(sandbox)
    if has_git := shutil.which("git"):
        _commit(sandbox)
    sandbox.hook("SessionStart", source="startup")
    for prompt in PROMPTS:
        sandbox.hook("UserPromptSubmit", prompt=prompt)
    runner = "pytest" if importlib.util.find_spec("pytest") else "unittest"
    tests = f"python -m {runner} -v"
    yield _step(sandbox, "A passing test run", tests)
    (sandbox.work / "prices.py").write_text(_PRICES.format("cents // 10 - (cents == 268)"), "utf-8")
    yield _step(sandbox, "A failing test run", tests)
    if has_git:
        yield _step(sandbox, "A working tree with changes", "git status")


def _step(sandbox: HookSandbox, title: str, command: str) -> DemoStep:
    program, *arguments = command.split()
    line = [sys.executable, "-B", *arguments] if program == "python" else [program, *arguments]
    if sys.platform == "linux" and shutil.which("bash"):  # where the exit trap can run
        real = shlex.join(line)
        return DemoStep(title, command, sandbox.bash(real, with_plugin=False), sandbox.bash(real))
    return DemoStep(title, command, *_through_the_mod(sandbox, command, line))


def _through_the_mod(sandbox: HookSandbox, command: str, line: list[str]) -> tuple[str, str]:
    """Runs the program with no shell, and hands its result to Python as the mod does."""
    file = sandbox.top / "output"
    done = processes.complete(line, sandbox.work, sandbox.env, _SECONDS, streams=(file, file))
    output = file.read_text("utf-8", errors="replace")
    file.unlink()
    before = limits.as_sent(output, done.exit_code, str(file))
    told = {"content": before, "is_error": bool(done.exit_code), "is_as_answered": True}
    event = sandbox.payload(_MOD_RESULT, **bash_result(command, output, file), **told)
    reply = sandbox.run([sys.executable, "-I", "-Xutf8", "-c", _HANDLE, _CODE], event).stdout
    return before, json.loads(reply).get("content", before)


def _make_project(sandbox: HookSandbox) -> None:
    tests = (_TEST.format(cents=cents, total=cents + cents // 10) for cents in range(1, 269))
    (sandbox.work / "test_prices.py").write_text(_TESTS + "".join(tests), "utf-8")
    (sandbox.work / "prices.py").write_text(_PRICES.format("cents // 10"), "utf-8")


def _commit(sandbox: HookSandbox) -> None:
    identity = ["-c", "user.name=demo", "-c", "user.email=demo@example.com"]
    sandbox.run(["git", "-c", "init.defaultBranch=main", "init", "-q"])
    sandbox.run(["git", "add", "."])
    sandbox.run(["git", *identity, "commit", "-qm", "Add prices"])
    for name in ("invoices.py", "refunds.py", "NOTES.md"):
        (sandbox.work / name).touch()
    sandbox.run(["git", "add", "invoices.py"])
