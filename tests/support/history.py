"""Made-up sessions in the host's row format, whose usage follows from what they hold.

Four bytes are a token, and a request reads from the cache all that the last one sent.
"""

import json
import os
import uuid
from pathlib import Path

from tests.support.make_transcripts import counts, iso

START = 1_780_000_000  # 2026-05-28 20:26:40 UTC
OUTPUT_TOKENS = 100


class Session:
    def __init__(self, config, *, project="/home/dev/shop", branch="main", start=START, ids=None):
        self._ids = ids or (lambda: str(uuid.uuid4()))
        self.config, self.project, self.branch = Path(config), project, branch
        self.id, self.agent, self.model, self.now = self._ids(), "", "claude-opus", start
        self.rows, self.context, self.cached, self.kind = [], 0, 0, ""

    def offer(self, tools, skills=None, memory=None, system=4_000):
        """Each is a dict from a name to its size in bytes."""
        schemas = [{"name": name, "description": ""} for name in tools]
        for schema, size in zip(schemas, tools.values(), strict=True):
            schema["description"] = "d" * (size - len(json.dumps(schema, separators=",:")))
        if skills:
            content = "\n".join(f"- {n}: ".ljust(size - 1, "s") for n, size in skills.items())
            self.attach(type="skill_listing", content=content, names=list(skills), isInitial=True)
        if memory:
            files = [{"path": path, "content": "m" * size} for path, size in memory.items()]
            self.attach(type="instructions", files=files)
        shape = {"system": [{"type": "text", "text": "s" * system}], "tools": schemas}
        self.rows.append({"type": "api-request-shape", "shapeHash": self._ids(), "shape": shape})
        sizes = (sum((kind or {}).values()) for kind in (tools, skills, memory))
        self.context += (system + sum(sizes)) // 4
        return self

    def attach(self, **attachment):
        return self._add("attachment", attachment=attachment)

    def prompt(self, text="go on", **fields):
        self.context += len(text) // 4
        return self._add("user", message={"role": "user", "content": text}, **fields)

    def reply(self, *blocks, output=OUTPUT_TOKENS):
        message = {
            "id": f"msg_{self._ids()}",
            "role": "assistant",
            "model": self.model,
            "content": list(blocks) or [{"type": "text", "text": "done"}],
            "usage": counts(0, self.cached, self.context - self.cached, output),
        }
        self.cached, self.context = self.context, self.context + output
        return self._add("assistant", message=message, requestId=f"req_{self._ids()}")

    def call(self, tool, result="ok", *, failed=False, **arguments):
        self.call_id = f"toolu_{self._ids()}"
        self.reply({"type": "tool_use", "id": self.call_id, "name": tool, "input": arguments})
        block = {"type": "tool_result", "tool_use_id": self.call_id, "content": result}
        self.context += len(result.encode(errors="replace")) // 4
        content = [block | {"is_error": failed}]
        return self._add("user", message={"role": "user", "content": content})

    def run(self, command, output, code=0):
        result = f"Exit code {code}\n{output}" if code else output
        return self.call("Bash", result, failed=bool(code), command=command)

    def idle(self, seconds):
        self.now += seconds
        self.cached = 0 if seconds > 300 else self.cached
        return self

    def switch(self, model):
        self.model, self.cached = model, 0
        return self

    def compact(self, to):
        self.context, self.cached = to, 0
        return self._add("system", subtype="compact_boundary")

    def fold(self, to, text="<folded-conversation>\n</folded-conversation>"):
        """With `<summary-by-model>` in the text, it is a summary that the user's words follow."""
        self.compact(to - len(text) // 4).attach(type="file", content="put back by the host")
        return self.prompt(text, isCompactSummary=True)

    def totals(self, output=0, cache_read=0):
        """The host's running totals: what the rows have, and this much more."""
        used = [row["message"]["usage"] for row in self.rows if row["type"] == "assistant"]
        totals = {
            "cacheReadInputTokens": sum(u["cache_read_input_tokens"] for u in used) + cache_read,
            "cacheCreationInputTokens": sum(u["cache_creation_input_tokens"] for u in used),
            "outputTokens": sum(u["output_tokens"] for u in used) + output,
        }
        return self._add("cost-state", startTime=START * 1_000, modelUsage={self.model: totals})

    def subagent(self, model="claude-haiku", kind=""):
        agent = Session(
            self.config, project=self.project, branch=self.branch, start=self.now, ids=self._ids
        )
        agent.id, agent.agent, agent.model = self.id, self._ids()[:8], model
        agent.kind = kind
        return agent

    def fork(self):
        fork = Session(self.config, project=self.project, start=self.now, ids=self._ids)
        fork.context, fork.cached = self.context, self.cached
        fork.rows = [row | {"sessionId": fork.id} for row in self.rows]
        return fork

    def save(self):
        folder = "".join(c if c.isalnum() else "-" for c in self.project)
        name = f"{self.id}/subagents/agent-{self.agent}" if self.agent else self.id
        path = self.config / "projects" / folder / f"{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in self.rows))
        if self.kind:
            path.with_suffix(".meta.json").write_text(json.dumps({"agentType": self.kind}))
        os.utime(path, (self.now, self.now))
        return path

    def _add(self, kind, **fields):
        self.now += 2
        row = {"type": kind, "uuid": self._ids(), "timestamp": iso(self.now), "sessionId": self.id}
        row |= {"cwd": self.project, "gitBranch": self.branch, "isSidechain": bool(self.agent)}
        self.rows.append(row | ({"agentId": self.agent} if self.agent else {}) | fields)
        return self


def passing_tests(count):
    """The output of `pytest -v`."""
    lines = (f"tests/test_cart.py::test_total_{n} PASSED [ 50%]" for n in range(count))
    head = f"===== test session starts =====\ncollected {count} items\n\n"
    return head + "\n".join(lines) + f"\n\n===== {count} passed in 0.52s ====="
