import importlib
import json
import os
import pkgutil
import subprocess
import sys

import click

from tokeneconomizer.cli import commands
from tokeneconomizer.cli.main import te


def reachable_from(group):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        assert command.name == name
        yield command
        if isinstance(command, click.Group):
            yield from reachable_from(command)


def test_every_command_is_reachable_once():
    names = (f"{commands.__name__}.{each.name}" for each in pkgutil.iter_modules(commands.__path__))
    values = (value for name in names for value in vars(importlib.import_module(name)).values())
    defined = {value for value in values if isinstance(value, click.Command)}
    reached = list(reachable_from(te))
    assert defined and defined - set(reached) == set()
    assert len(reached) == len(set(reached))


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
