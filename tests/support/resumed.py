"""A transcript's rows as a conversation that the real host resumes, in a home of its own."""

import re
import sys
import uuid
from contextlib import contextmanager
from pathlib import Path

from tests.support.governed import MODEL, PREFIX
from tests.support.host import Host
from tests.support.transcripts import recent
from tokeneconomizer.base import jsonl
from tokeneconomizer.lab import processes

PROJECT = Path("/project")  # where a session for `rows_of` is drawn


class Resumable:
    def __init__(self, top, rows):
        self.host, self.session = Host(top), str(uuid.uuid4())
        project = self.host.config / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(self.host.work))
        self.transcript = project / f"{self.session}.jsonl"
        self.env = {
            "TE_HOME": str(top / "te"),
            "TE_PYTHON": sys.executable,
            "CLAUDE_CODE_TMPDIR": str(top),
            "OLLAMA_HOST": "127.0.0.1:1",
        }
        self.host.work.mkdir()
        project.mkdir(parents=True)
        moved = {"cwd": str(self.host.work), "sessionId": self.session}
        self.transcript.write_bytes(jsonl.encode([row | moved for row in rows]))

    def resume(self, prompt, steps=(), *, plugin):
        args = ("--resume", self.session, "--model", MODEL)
        return self.host.run(prompt, steps, plugin=plugin, env=self.env, args=args)


@contextmanager
def resumable(rows):
    with processes.private_folder() as top:
        yield Resumable(top, rows)


def rows_of(drawn, parent=None):
    """A drawn session as the host would have logged it just now, with every context at PREFIX."""
    rows = []

    def add(row):
        rows.append(row | {"parentUuid": rows[-1]["uuid"] if rows else parent})

    def from_user(content, **fields):
        row = recent(type="user", requestId=None, **fields)
        add(row | {"message": {"role": "user", "content": content}})

    for step in drawn.steps:
        if step.prompt:
            from_user(step.prompt)
        reply = [b | {"id": f"toolu_{uuid.uuid4().hex}"} if "id" in b else b for b in step.reply]
        response = recent(0, (PREFIX, 0, 0, 5), model=MODEL)
        response["message"]["content"] = reply
        add(response)
        for call in (block for block in reply if "id" in block):
            result = {"tool_use_id": call["id"], "type": "tool_result"}
            result["content"] = _result(call["input"], drawn.files)
            from_user([result], sourceToolAssistantUUID=response["uuid"])
    return rows


def _result(arguments, files):
    if "content" in arguments:
        return f"File created successfully at: {arguments['file_path']}"
    if "command" in arguments:
        return files[PROJECT / arguments["command"].removeprefix("cat ")]
    lines = files[Path(arguments["file_path"])].splitlines()[: arguments["limit"]]
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))
