"""A small project in a temporary folder, whose commands go through the real hooks."""

import importlib.util
import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.lab.sandbox import HookSandbox

PROMPTS = ("fix the rounding bug in prices.py", "yes, go ahead", "/review")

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
    for program in ("git", "bash"):
        if not shutil.which(program):
            raise UserError(f"the demo needs {program}; install it and try again")
    _make_project(sandbox)
    sandbox.hook("SessionStart", source="startup")
    for prompt in PROMPTS:
        sandbox.hook("UserPromptSubmit", prompt=prompt)
    runner = "pytest" if importlib.util.find_spec("pytest") else "unittest"
    tests = f"python -m {runner} -v"

    def step(title: str, command: str) -> DemoStep:
        real = command.replace("python", f"{shlex.quote(sys.executable)} -B")
        return DemoStep(title, command, sandbox.bash(real, with_plugin=False), sandbox.bash(real))

    yield step("A passing test run", tests)
    (sandbox.work / "prices.py").write_text(_PRICES.format("cents // 10 - (cents == 268)"))
    yield step("A failing test run", tests)
    yield step("A working tree with changes", "git status")


def _make_project(sandbox: HookSandbox) -> None:
    tests = (_TEST.format(cents=cents, total=cents + cents // 10) for cents in range(1, 269))
    (sandbox.work / "test_prices.py").write_text(_TESTS + "".join(tests))
    (sandbox.work / "prices.py").write_text(_PRICES.format("cents // 10"))
    identity = ["-c", "user.name=demo", "-c", "user.email=demo@example.com"]
    sandbox.run(["git", "-c", "init.defaultBranch=main", "init", "-q"])
    sandbox.run(["git", "add", "."])
    sandbox.run(["git", *identity, "commit", "-qm", "Add prices"])
    for name in ("invoices.py", "refunds.py", "NOTES.md"):
        (sandbox.work / name).touch()
    sandbox.run(["git", "add", "invoices.py"])
