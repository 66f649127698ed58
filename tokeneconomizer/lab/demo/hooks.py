"""A small project in a temporary folder, whose commands go through the real hooks."""

import importlib.util
import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.lab.rig import Rig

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
class Step:
    title: str
    command: str
    before: str
    after: str


def steps(rig: Rig) -> Iterator[Step]:
    for program in ("git", "bash"):
        if not shutil.which(program):
            raise UserError(f"the demo needs {program}; install it and try again")
    _make_project(rig)
    rig.hook("SessionStart", source="startup")
    for prompt in PROMPTS:
        rig.hook("UserPromptSubmit", prompt=prompt)
    runner = "pytest" if importlib.util.find_spec("pytest") else "unittest"
    tests = f"python -m {runner} -v"

    def step(title: str, command: str) -> Step:
        real = command.replace("python", f"{shlex.quote(sys.executable)} -B")
        return Step(title, command, rig.bash(real, with_plugin=False), rig.bash(real))

    yield step("A passing test run", tests)
    (rig.work / "prices.py").write_text(_PRICES.format("cents // 10 - (cents == 268)"))
    yield step("A failing test run", tests)
    yield step("A working tree with changes", "git status")


def _make_project(rig: Rig) -> None:
    tests = (_TEST.format(cents=cents, total=cents + cents // 10) for cents in range(1, 269))
    (rig.work / "test_prices.py").write_text(_TESTS + "".join(tests))
    (rig.work / "prices.py").write_text(_PRICES.format("cents // 10"))
    identity = ["-c", "user.name=demo", "-c", "user.email=demo@example.com"]
    rig.run(["git", "-c", "init.defaultBranch=main", "init", "-q"])
    rig.run(["git", "add", "."])
    rig.run(["git", *identity, "commit", "-qm", "Add prices"])
    for name in ("invoices.py", "refunds.py", "NOTES.md"):
        (rig.work / name).touch()
    rig.run(["git", "add", "invoices.py"])
