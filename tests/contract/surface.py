"""How the public surface is looked at, both when a release is frozen and when it is checked.

scripts/check-contract runs this folder inside a release. So its tests may use the fixtures `sealed`
and `te`, but nothing of tests/support, and no name of the package that the user docs do not show.
"""

import json
import os
import pkgutil
import re
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from unittest import mock

import click

ROOT = Path(__file__).parents[2]
RELEASED = Path(__file__).parent / "released"
RELEASES = sorted(path.name for path in RELEASED.iterdir() if path.is_dir())
TOP = "/sealed"  # stands for the test's own folder in the stored files
_TYPES = {bool: "flag", int: "number", float: "number", str: "text"}
# What these hold depends on the machine, the build or the filters of the day.
_OPEN = ("builds", "executables", "processor", "not_run", "detail", "notes", "reasons")
_OPEN += ("avoidable_bytes_by_family",)
# A later release may estimate better, so only the keys of these are frozen.
_ESTIMATED = {"receipt", "forecast"}


def frozen(release, name):
    return json.loads((RELEASED / release / f"{name}.json").read_text())


def te_command():
    """The click command that the `te` of pyproject.toml starts, wherever the package keeps it."""
    script = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]["te"]
    with (
        mock.patch.object(sys, "argv", ["te"]),
        mock.patch.object(click.Command, "main", autospec=True) as main,
    ):
        pkgutil.resolve_name(script)()
    return main.call_args.args[0]


def commands(command, path="te"):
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


def projects_folder(path):
    """The name under which the host keeps the transcripts of a project at this path."""
    return re.sub("[^A-Za-z0-9]", "-", str(path))


def restore(release, top):
    """Put the stored files in a sealed folder, as if the release had just written them there."""
    stored = RELEASED / release / "stored"
    places = {"te": top / "te", "work": top / "work", "profile": top / "home" / ".claude"}

    def moved(text):
        here = text.replace(f"{TOP}/", json.dumps(f"{top}{os.sep}")[1:-1]).replace(
            TOP, top.as_posix()
        )
        return here.replace(f"{projects_folder(TOP)}-", f"{projects_folder(top)}-")

    for source in filter(Path.is_file, stored.rglob("*")):
        place, *rest = source.relative_to(stored).parts
        path, data = places[place] / moved("/".join(rest)), source.read_bytes()
        path.parent.mkdir(parents=True, exist_ok=True)
        # A run's files are named for their content, and so must stay as they are.
        path.write_bytes(data if place == "work" else moved(data.decode()).encode())


def ledger(top):
    """The raw records."""
    files = sorted((top / "te" / "ledger").glob("*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]


def output(te, top, call):
    """What the call prints as JSON, a minute after the last record, while its limits still run."""
    status = int(call == "doctor")  # the plugin is not installed there
    clock = time.time
    shift = max(record["ts"] for record in ledger(top)) + 60 - clock()
    with mock.patch.object(time, "time", lambda: clock() + shift):
        printed = te(*call.split(), "--json", status=status).stdout
    return json.loads(printed.replace(str(top), TOP))


def hook_reply(event, **fields):
    """Runs the command that hooks.json gives for the event, and returns what it prints."""
    [hook] = json.loads((ROOT / "hooks" / "hooks.json").read_text())["hooks"][event][0]["hooks"]
    session = "5d1c7e2a-7a4d-4e9b-8c5f-1d2e3f4a5b6c"
    transcript = Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", "-new", f"{session}.jsonl")
    common = {"session_id": session, "transcript_path": str(transcript), "cwd": os.getcwd()}
    return subprocess.run(
        hook["command"],
        shell=True,
        input=json.dumps(common | {"hook_event_name": event} | fields),
        env=os.environ | {"CLAUDE_PLUGIN_ROOT": str(ROOT)},
        capture_output=True,
        text=True,
        check=True,
        timeout=60,
    ).stdout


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
    """Every number and flag, but for estimates. Sentences may be reworded."""
    return {
        ".".join(map(str, path)): value
        for path, value in leaves(printed)
        if isinstance(value, int | float) and _ESTIMATED.isdisjoint(path)
    }
