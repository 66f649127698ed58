"""Kept sessions as if they were a user's history, and what `te` then says of them."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import orjson
import tomlkit

from tokeneconomizer.base import files, jsonl
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.lab import processes
from tokeneconomizer.lab.ab import evidence
from tokeneconomizer.lab.ab.attempt import HOME, PROFILE
from tokeneconomizer.lab.run import StoredRun
from tokeneconomizer.lab.runformat import StoredCall

_SECONDS = 600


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
            evidence.write_back(run.outputs(call), top)
        files.write_atomic(top / PROFILE / "settings.json", orjson.dumps(host_settings or {}))
        files.write_atomic(
            top / HOME / "config.toml", tomlkit.dumps(plugin_settings or {}).encode()
        )
        environment = {
            **processes.bare_env(top),
            "CLAUDE_CONFIG_DIR": str(top / PROFILE),
            "TE_HOME": str(top / HOME),
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        }
        command = [sys.executable, "-m", "tokeneconomizer", name, "--json"]
        ended = processes.complete(command, top, environment, _SECONDS)
    found = jsonl.parse(ended.stdout)
    if not found or found["partial"]:
        said = "it ran out of time" if found else processes.output_tail(ended.stderr)
        raise UserError(f"te {name} gave no figure ({said})")
    return found
