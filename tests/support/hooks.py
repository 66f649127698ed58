"""Calling the hooks as the host does, and reading what they left in the ledger."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.tools import ROOT
from tokeneconomizer.claude import events
from tokeneconomizer.hook import boundary

SESSION = "3f2b8c1e-7a4d-4e9b-8c5f-1d2e3f4a5b6c"
_HOOK = """import sys
sys.path.append(sys.argv[1])
from tokeneconomizer.hook.main import main; main(sys.argv[2])"""


def payload(event, **fields):
    projects = Path(os.environ["CLAUDE_CONFIG_DIR"]) / "projects"
    return {
        "session_id": SESSION,
        "transcript_path": str(projects / "-work" / f"{SESSION}.jsonl"),
        "cwd": os.getcwd(),
        "hook_event_name": event,
        **fields,
    }


def bash(command, stdout, **response):
    """The fields of a PostToolUse event for a Bash call."""
    return {
        "tool_name": "Bash",
        "tool_use_id": f"toolu_{os.urandom(8).hex()}",
        "tool_input": {"command": command},
        "tool_response": {"stdout": stdout, "stderr": "", "interrupted": False, **response},
    }


def call_hook(event, ask_host=None, **fields):
    """Run a hook in this process, where a test can inject faults. Returns the reply."""
    data = json.dumps(payload(event, **fields)).encode()
    return boundary.run(event, lambda: events.parse(event, data), ask_host)


def launch_hook(event, *, stdin=None, env=None, **fields):
    """Run the command that hooks.json gives for the event. Returns the reply.

    Under Wine, PowerShell takes seconds to start, so there it is the process behind the launcher.
    """
    hooks = json.loads((ROOT / "hooks" / "hooks.json").read_text())["hooks"]
    command = ["/bin/sh", "-c", hooks[event][0]["hooks"][0]["command"]]
    if sys.platform == "win32":
        command = [sys.executable, "-I", "-S", "-Xutf8", "-c", _HOOK, ROOT, event]
    done = subprocess.run(
        command,
        input=json.dumps(payload(event, **fields)).encode() if stdin is None else stdin,
        env={**os.environ, "CLAUDE_PLUGIN_ROOT": str(ROOT), **(env or {})},
        capture_output=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout or "{}")


def ledger(kind=None):
    """The raw records, read without the package's own reader."""
    files = sorted((Path(os.environ["TE_HOME"]) / "ledger").glob("*.jsonl"))
    lines = [line for file in files for line in file.read_bytes().split(b"\n") if line]
    return [record for record in map(json.loads, lines) if kind in (None, record["kind"])]


def actions(mechanism=None):
    return [r["action"] for r in ledger("guard") if mechanism in (None, r["mechanism"])]


def faults():
    return [record["name"] for record in ledger("fault")]


def write_settings(text):
    path = Path(os.environ["TE_HOME"]) / "config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path
