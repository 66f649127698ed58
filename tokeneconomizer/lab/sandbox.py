"""The real hooks, called as the host calls them, in a temporary home of their own."""

import json
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tokeneconomizer.base import paths
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude import hook_shell, limits, shell
from tokeneconomizer.lab import processes
from tokeneconomizer.ledger import reader
from tokeneconomizer.ledger.records import Record

_SECONDS = 600


class HookSandbox:
    def __init__(self, top: Path, python: str) -> None:
        self.top, self.work, self.session = top, top / "project", str(uuid.uuid4())
        self.transcript = top / "claude" / "projects" / "demo" / f"{self.session}.jsonl"
        for folder in (self.work, self.transcript.parent, top / "tasks"):
            folder.mkdir(parents=True)
        self.env = {
            **processes.bare_env(top),
            "TE_HOME": str(top / "te"),
            "TE_PYTHON": python,
            "CLAUDE_CONFIG_DIR": str(top / "claude"),
            "CLAUDE_PLUGIN_ROOT": Path(paths.plugin_root()).as_posix(),
            "CLAUDE_CODE_ENTRYPOINT": "sdk-cli",
            "CLAUDE_ENV_FILE": str(top / "env.sh"),
        }
        hooks = json.loads(Path(paths.plugin_root(), "hooks", "hooks.json").read_bytes())["hooks"]
        self.commands = {event: groups[0]["hooks"][0]["command"] for event, groups in hooks.items()}

    def payload(self, event: str, **fields: object) -> bytes:
        common = {"session_id": self.session, "transcript_path": str(self.transcript)}
        return json.dumps(
            {**common, "cwd": str(self.work), "hook_event_name": event, **fields}
        ).encode()

    def run(self, arguments: list[str], stdin: bytes = b"") -> processes.ProcessResult:
        ended = processes.complete(
            arguments, self.work, self.env, _SECONDS, stdin=stdin, streams="pipes"
        )
        sys.stderr.write(ended.stderr.decode(errors="replace"))
        if ended.exit_code:
            raise subprocess.CalledProcessError(ended.exit_code, arguments, ended.stdout)
        return ended

    def hook(self, event: str, **fields: object) -> Json:
        line = hook_shell.arguments(self.commands[event])
        reply = self.run(line, self.payload(event, **fields)).stdout
        return dict(json.loads(reply or b"{}"))

    def records(self, kind: str) -> list[Record]:
        return list(reader.read([kind], folder=Path(self.env["TE_HOME"], "ledger")))

    def fault_names(self) -> list[str]:
        return sorted({record.get("name") for record in self.records("fault")})

    def bash(self, command: str, *, with_plugin: bool = True) -> str:
        """Run a command as the Bash tool does, and return what the model would be sent."""
        file = self.top / "tasks" / f"{uuid.uuid4().hex[:9]}.output"
        env_file = Path(self.env["CLAUDE_ENV_FILE"])
        before = env_file.read_text("utf-8") if with_plugin and env_file.exists() else ""
        line = f"{before}: && eval {shell.quote(command)} < /dev/null && pwd -P >| /dev/null"
        done = processes.complete(
            ["bash", "-c", line], self.work, self.env, _SECONDS, streams=(file, file)
        )
        output = file.read_text("utf-8", errors="replace")
        sent = limits.as_sent(output, done.exit_code, str(file))
        if not with_plugin:
            return sent
        if done.exit_code:
            self.hook("PostToolUseFailure", **bash_call(command), error=sent)
            return sent
        reply = self.hook("PostToolUse", **bash_result(command, output, file))
        replaced = reply.get("hookSpecificOutput", {}).get("updatedToolOutput")
        return str(replaced["stdout"]) if replaced else sent


def bash_call(command: str) -> Json:
    use = f"toolu_{uuid.uuid4().hex[:24]}"
    return {"tool_name": "Bash", "tool_use_id": use, "tool_input": {"command": command}}


def bash_result(command: str, output: str, saved: Path) -> Json:
    """PostToolUse's fields. A long output is read from `saved`."""
    response: Json = {"stdout": limits.trimmed(output[: limits.SUCCESS_CHARS]), "stderr": ""}
    if (size := len(output.encode())) > limits.SUCCESS_CHARS:
        response |= {"persistedOutputPath": str(saved), "persistedOutputSize": size}
    return {**bash_call(command), "tool_response": {**response, "interrupted": False}}


@contextmanager
def temporary_sandbox(python: str = sys.executable) -> Iterator[HookSandbox]:
    with tempfile.TemporaryDirectory(prefix="te-") as top:
        yield HookSandbox(Path(top).resolve(), python)
