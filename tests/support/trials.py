"""Repositories and task files for trials, and the route to a scripted model."""

import json
import os
import subprocess
from contextlib import contextmanager
from unittest import mock

import tomlkit

from tests.support.metered import metered_api
from tests.support.tools import claude_bin

API_KEY = "scripted-not-a-key"


def git(folder, *arguments):
    identity = ("-c", "user.name=Fixture", "-c", "user.email=fixture@example.invalid")
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=folder, capture_output=True, check=True
    )
    return done.stdout.decode().strip()


def commit(folder, files):
    """Write and commit the files, in a new repository if there is none. Returns the hash."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", f"Change {', '.join(files)}")
    return git(folder, "rev-parse", "HEAD")


def write_tasks(path, *tasks):
    usual = {"id": "fix", "repo": "repo", "check": "test -e solved"}
    asked = (
        task if "prompts" in task else {"prompt": "Solve it."} | task for task in tasks or [{}]
    )
    path.write_text(tomlkit.dumps({"task": [usual | task for task in asked]}))
    return path


@contextmanager
def route(model, api=metered_api, **options):
    """Point this process's environment at the real host and a metered model. Yields exchanges."""
    with api(model, **options) as (url, exchanges):
        variables = {
            "CLAUDE_BIN": claude_bin(),
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": API_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "SHELL": "/bin/bash",
        }
        with mock.patch.dict(os.environ, variables):
            yield exchanges


def kept_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def by_arm(report_text):
    return {run["arm"]: run for run in json.loads(report_text)["runs"]}
