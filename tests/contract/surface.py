"""How the command line is looked at, both when a release is frozen and when it is checked."""

import json
import os
import shutil
from pathlib import Path

import click

from tokeneconomizer.cli.main import te as te_group

RELEASED = Path(__file__).parent / "released" / "235a96a"
RELEASES = sorted(path.name for path in RELEASED.parent.iterdir() if path.is_dir())
TOP = "/sealed"  # stands for the test's own folder in the stored files
_TYPES = {bool: "flag", int: "number", float: "number", str: "text"}
# What these hold depends on the machine, the build or the filters of the day.
_OPEN = ("builds", "executables", "processor", "not_run", "detail", "notes", "reasons")
_OPEN += ("avoidable_bytes_by_family",)

# Calls whose figures follow from the stored files alone.
READINGS = [
    "usage",
    *(f"usage --by {view}" for view in ("day", "block", "session", "model", "agent")),
    "routing",
    "config",
    "config show",
    "facts",
    "facts list --everywhere",
    "ledger verify",
    "ledger merge ../te/ledger",
    "trim --undo",
    "bench rescore runs/replay",
    "bench rescore runs/fetch",
    "bench rescore runs/trial",
    "bench compare runs/replay runs/again",
    "bench compare runs/replay runs/wrong --noise runs/again",
    "ab report runs/trial",
    "ab report runs/aa",
    "ab report runs/scenarios",
    "ab pair 00000001 00000002",
]
# Calls that estimate, time or judge: only their keys are frozen.
ESTIMATES = [
    "audit",
    "doctor",
    "trim --min-sessions 1",
    "route 5*5",
    "ab scenarios --list",
    "bench simulate",
    "bench hooks --runs 3 --ledger-records 0",
    "bench replay prompts.jsonl --gate-only",
    "bench fetch --method filter",
]


def commands(command=te_group, path="te"):
    """By command, its arguments in order and each spelling of each flag."""
    context = click.Context(command)
    found = {path: {"arguments": [], "flags": {}}}
    for each in command.params:
        about = {"required": each.required, "many": each.multiple or each.nargs < 0}
        if isinstance(each.type, click.Choice):
            about["choices"] = list(each.type.choices)
        if isinstance(each, click.Argument):
            found[path]["arguments"].append(about)
        else:
            about["takes_value"] = not each.is_flag
            found[path]["flags"] |= dict.fromkeys([*each.opts, *each.secondary_opts], about)
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            found |= commands(command.get_command(context, name), f"{path} {name}")
    return found


def restore(top):
    """Put the stored files in a sealed folder, as if the release had written them there."""
    shutil.copytree(RELEASED / "stored", top, dirs_exist_ok=True)
    (top / "profile").replace(os.environ["CLAUDE_CONFIG_DIR"])
    for path in [*(top / "te").rglob("*.json*"), *(top / "home").rglob("*.json*")]:
        path.write_bytes(path.read_bytes().replace(TOP.encode(), bytes(top)))


def output(te, top, call):
    status = int(call == "doctor")  # the plugin is not installed there
    return json.loads(te(*call.split(), "--json", status=status).stdout.replace(str(top), TOP))


def leaves(value, path=()):
    """Each value that holds no other, with the keys and positions that lead to it."""
    if value and isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def keys(printed):
    """Such as "rows[].input": "number", for each key at any depth. A null has no type yet."""
    found = {}
    for path, value in leaves(printed):
        if data := [n for n, key in enumerate(path) if key in _OPEN]:
            path, value = path[: data[0] + 1], None
        name = "".join("[]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")
        found[name] = found.get(name) or _TYPES.get(type(value))
    return found


def figures(printed):
    """Every number and flag. Sentences may be reworded."""
    numbers = ((path, value) for path, value in leaves(printed) if isinstance(value, int | float))
    return {".".join(map(str, path)): value for path, value in numbers}
