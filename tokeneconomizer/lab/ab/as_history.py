"""Kept sessions as if they were a user's history, and what `te` then says of them."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import orjson
import tomlkit

from tokeneconomizer.base import files, jsonl
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.lab import processes
from tokeneconomizer.lab.ab.attempt import HOME, LEDGER, PROFILE, TRANSCRIPTS
from tokeneconomizer.lab.ab.preflight import output_tail
from tokeneconomizer.lab.run import StoredRun
from tokeneconomizer.lab.runformat import StoredCall

_SECONDS = 600


def unpack(run: StoredRun, call: StoredCall, folder: Path) -> None:
    """Lay out an arm's transcripts and ledger, as a CLAUDE_CONFIG_DIR and a TE_HOME."""
    places = {TRANSCRIPTS: folder / PROFILE / "projects", LEDGER: folder / HOME / "ledger"}
    for name, kept in call.outputs.items():
        for prefix, place in places.items():
            inner = PurePosixPath(name.removeprefix(prefix))
            # A run's folder may be someone else's, so its names are not trusted as paths.
            if name.startswith(prefix) and not (inner.is_absolute() or ".." in inner.parts):
                path = place / inner  # several calls share a month's ledger
                before = path.read_bytes() if prefix == LEDGER and path.exists() else b""
                data = run.raw(kept)
                files.write_atomic(path, before.replace(data, b"") + data)


def report(
    name: str,
    run: StoredRun,
    calls: Sequence[StoredCall],
    host_settings: Json | None = None,
    plugin_settings: Mapping[str, Any] | None = None,
) -> Json:
    """What `te NAME --json` tells a user whose whole history is these calls."""
    with processes.private_folder() as top:
        for call in calls:
            unpack(run, call, top)
        files.write_atomic(top / PROFILE / "settings.json", orjson.dumps(host_settings or {}))
        files.write_atomic(
            top / HOME / "config.toml", tomlkit.dumps(plugin_settings or {}).encode()
        )
        environment = {
            "PATH": os.environ.get("PATH", ""),
            "HOME": str(top),
            "CLAUDE_CONFIG_DIR": str(top / PROFILE),
            "TE_HOME": str(top / HOME),
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        }
        command = [sys.executable, "-m", "tokeneconomizer", name, "--json"]
        ended = processes.complete(command, top, environment, _SECONDS)
    found = jsonl.parse(ended.stdout)
    if not found or found["partial"]:
        said = "it ran out of time" if found else output_tail(ended.stderr)
        raise UserError(f"te {name} gave no figure ({said})")
    return found
