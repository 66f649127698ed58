import importlib
import json
import os
import pkgutil
import subprocess
import sys

import click

from tokeneconomizer.cli import commands
from tokeneconomizer.cli.main import GROUPS


def test_the_help_names_every_command_once():
    names = (f"{commands.__name__}.{each.name}" for each in pkgutil.iter_modules(commands.__path__))
    values = (value for name in names for value in vars(importlib.import_module(name)).values())
    defined = {value for value in values if isinstance(value, click.Command)}
    nested = {child for each in defined for child in getattr(each, "commands", {}).values()}
    listed = [name for names in GROUPS.values() for name in names]
    assert sorted(listed) == sorted(command.name for command in defined - nested)


def python(code, **variables):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, check=True)


def test_only_the_command_that_runs_is_imported():
    code = (
        "import sys; from tokeneconomizer.cli.main import te\n"
        "for words in ['--help'], ['ledger', 'path']: te(words, standalone_mode=False)\n"
        "print(*(name for name in sys.modules if '.cli.commands.' in name), file=sys.stderr)"
    )
    assert python(code).stderr.split() == [b"tokeneconomizer.cli.commands.ledger"]


def test_any_value_prints_as_strict_json_on_any_console():
    code = (
        "from tokeneconomizer.cli.output import echo_json\n"
        "echo_json(['\\u65e5', 'a\\udcff', 2**70, float('nan'), float('-inf')])"
    )
    printed = python(code, PYTHONIOENCODING="ascii").stdout.decode()
    assert json.loads(printed) == ["日", "a\udcff", 1180591620717411303424, None, None]
    assert '\n  "日",\n' in printed
