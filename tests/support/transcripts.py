"""Small transcripts, written row by row in the host's own form."""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

from tests.support.hooks import SESSION
from tests.support.make_transcripts import iso
from tests.support.tools import ROOT

NOON = 1_780_315_200  # 2026-06-01 12:00 UTC
OTHER_SESSION = "9c0d1e2f-3a4b-4c5d-8e6f-7a8b9c0d1e2f"
FIELDS = ("input", "cache_read", "cache_write", "output")


def response(at=0, counts=(1, 100, 10, 5), *, message=None, model="opus", usage=None, **fields):
    """An assistant row, `at` seconds after NOON. A field that is None is left out."""
    names = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    row = {
        "parentUuid": None,
        "isSidechain": False,
        "message": {
            "id": message or f"msg_{uuid.uuid4().hex}",
            "model": model,
            "role": "assistant",
            "stop_reason": fields.pop("stop", "end_turn"),
            "usage": dict(zip((*names, "output_tokens"), counts, strict=True)) | (usage or {}),
        },
        "requestId": f"req_{uuid.uuid4().hex}",
        "type": "assistant",
        "uuid": str(uuid.uuid4()),
        "timestamp": iso(NOON + at),
        "cwd": "/work",
        "gitBranch": "main",
    } | fields
    return {name: value for name, value in row.items() if value is not None or name == "parentUuid"}


def recent(seconds_ago=0, *args, **fields):
    return response(time.time() - seconds_ago - NOON, *args, **fields)


def refusal(seconds_ago, kind=None, resets_in=0, *, said="You've hit your limit", **told):
    """The row of a request that a limit refused. With no `kind`, as older hosts wrote it."""
    row = recent(seconds_ago, (0, 0, 0, 0), model="<synthetic>", error="rate_limit")
    row["message"]["content"] = [{"type": "text", "text": said}]
    told |= {"status": "rejected", "rateLimitType": kind, "resetsAt": int(time.time() + resets_in)}
    return row | ({"quotaLimits": told} if kind else {})


def user(at=0):
    message = {"role": "user", "content": "private words"}
    return {"parentUuid": None, "message": message, "type": "user", "timestamp": iso(NOON + at)}


def compaction(at):
    fields = {"uuid": str(uuid.uuid4()), "timestamp": iso(NOON + at)}
    return {"type": "system", "subtype": "compact_boundary", **fields}


def cost_state(requests, *, started=-1, model="opus"):
    """The host's totals after so many requests of the usual size."""
    used = {"inputTokens": 1, "cacheReadInputTokens": 100, "cacheCreationInputTokens": 10}
    totals = {name: count * requests for name, count in (used | {"outputTokens": 5}).items()}
    return {
        "type": "cost-state",
        "startTime": (NOON + started) * 1000,
        "modelUsage": {model: totals},
    }


def times(requests):
    """The totals of so many requests of the usual size."""
    return requests, 100 * requests, 10 * requests, 5 * requests


def path_of(session=SESSION, agent=None, top=None):
    folder = Path(top or os.environ["CLAUDE_CONFIG_DIR"]) / "projects" / "-work"
    name = f"{session}/subagents/agent-{agent}" if agent else session
    return folder / f"{name}.jsonl"


def write(rows, session=SESSION, agent=None, *, mode="w", top=None):
    """Rows that are text are written as they are."""
    path = path_of(session, agent, top)
    path.parent.mkdir(parents=True, exist_ok=True)
    own = {"sessionId": session} | ({"isSidechain": True, "agentId": agent} if agent else {})
    with path.open(mode, encoding="utf-8", newline="") as file:
        for row in rows:
            text = row if isinstance(row, str) else json.dumps(row | own, separators=(",", ":"))
            file.write(text + "\n" * (not isinstance(row, str)))
    return path


def generate(megabytes, seed=1):
    """Transcripts with every trap. Returns their truth."""
    top = Path(os.environ["CLAUDE_CONFIG_DIR"])
    maker = ROOT / "tests" / "support" / "make_transcripts.py"
    options = [f"--megabytes={megabytes}", f"--seed={seed}"]
    subprocess.run([sys.executable, maker, top, *options], check=True)
    return json.loads((top / "truth.json").read_text())


def report(te, *args):
    return json.loads(te("usage", "--json", *args).stdout)


def totals(te, *args):
    total = report(te, *args)["total"]
    return tuple(total[name] for name in FIELDS)


def wait_until(condition):
    give_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.05)
