"""A transcript's rows as a conversation that the real host resumes, in a home of its own."""

import re
import sys
import uuid
from contextlib import contextmanager

from tests.support.governed import MODEL
from tests.support.host import Host
from tokeneconomizer.base import jsonl
from tokeneconomizer.lab import processes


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
