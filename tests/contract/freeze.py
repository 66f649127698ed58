"""Writes `released/COMMIT`, with the real host: scripts/check-contract --freeze COMMIT

It runs inside that commit, and so imports that commit's names. It is written for the latest
release, 858b029: for the next one, bring the imports up to date and add what that one stores.
"""

import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
import time
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from tokeneconomizer.bench.session import script

from tests.contract import surface
from tests.contract.surface import TOP, projects_folder
from tests.support import governed, transcripts, trials
from tests.support.governed import FIRST, OVER_CEILING, OVER_PROMPT, PREFIX, echo
from tests.support.history import Session, passing_tests
from tests.support.hooks import bash, call_hook, faults, ledger
from tests.support.metered import commands, prompt_of
from tests.support.model_server import model_server, says
from tests.support.projects import write_pytest_suite
from tests.support.scripted_claude import say
from tests.support.tools import ROOT
from tokeneconomizer.ledger import append

COMMIT = os.environ["FROZEN_COMMIT"]
FROZEN = surface.RELEASED / COMMIT
MODEL = "claude-sonnet-4-5"
HOST_SETTINGS = '\ufeff{\r\n\t"model": "sonnet",\r\n\t"permissions": {"deny": ["Bash(rm *)"]}\r\n}'
SETTINGS = {
    "budget.daily_tokens": "900000",
    "cold_cache.hold": "true",
    "context.profile": "lossless",
    "context.defer_tools": "true",
    "context.compact": "true",
    "context.carry_over": "true",
    "context.guide_summary": "false",
    "context.brief": "true",
    "limits.warn": "false",
    "routing.mode": "hard",
    "routing.models": '["small:latest"]',
    "routing.timeout_seconds": "12.5",
    "weights.output": "4",
}
PRICES = f'currency = "EUR"\n[models."{MODEL}"]\ninput = 3\noutput = 15\ncache_read = 0.3\n'
PROMPTS = [
    {"id": "a", "prompt": "0xff in decimal", "label": "self_contained", "answer_has": ["255"]},
    {"id": "b", "prompt": "5 * 5", "label": "self_contained", "answer_has": ["25"]},
    {"id": "c", "prompt": "run the tests", "label": "needs_context"},
]
# The conversations on the real host.
COMPACTED, FORKED, LEAN, PLAIN = (f"0000000{c}-7a4d-4e9b-8c5f-1d2e3f4a5b6c" for c in "abcd")

# Calls whose figures follow from the stored files alone.
READINGS = [
    "usage",
    *(f"usage --by {view}" for view in ("day", "block", "session", "model", "agent")),
    "routing",
    "config show",
    "facts",
    "ledger verify",
    "ledger merge ../te/ledger",
    "trim --undo",
    "tune --undo",
    "tune --apply balanced",
    "bench rescore runs/replay",
    "bench rescore runs/session",
    "bench compare runs/replay runs/wrong --noise runs/again",
    "ab report runs/trial",
    "ab report runs/mechanism",
    "ab report runs/profiles",
    "ab report runs/scenarios",
    "ab pair 00000001 00000002",
]
# Calls that estimate, time or judge: only their keys are frozen.
ESTIMATES = [
    "audit",
    "tune",
    "limits",
    "session 00000001",
    "session 0000000a",
    "doctor",
    "trim --min-sessions 1",
    "route 5*5",
    "bench history",
    "bench replay prompts.jsonl --gate-only",
]


def test_write_the_stored_files(te, sealed, host, monkeypatch):
    write_runs(te, monkeypatch)
    write_history(host.config)
    settings = host.config / "settings.json"
    settings.write_bytes(HOST_SETTINGS.encode())
    said = te("trim", "--min-sessions", "1", "--keep", "Agent", "--apply").output
    assert (sealed / "te" / "trims.json").exists(), said
    aside = settings.rename(sealed / "aside")  # the conversations have the host's defaults
    write_conversations(host, governed.Model(monkeypatch))
    aside.replace(settings)
    te("statusline", "--install")
    for name, value in SETTINGS.items():
        te("config", "set", name, value)
    (sealed / "te" / "prices.toml").write_text(PRICES + "cache_write = 3.75\n")
    Path("prompts.jsonl").write_text("".join(json.dumps(row) + "\n" for row in PROMPTS))
    with model_server() as server:
        for name, answer in {"wrong": "It is 7.", "replay": "255.", "again": "255."}.items():
            server.models["small:latest"] = says(answer)
            te("bench", "replay", "prompts.jsonl", "--twice", "--out", f"runs/{name}")
        monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "cli")
        for prompt in ("0xff in decimal", "run the tests", "ok", "/help"):
            call_hook("UserPromptSubmit", prompt=prompt)
    write_hook_records(sealed)
    te("tune", "--apply", "lean")
    te("usage")

    assert faults() == ["file_error"]
    assert {record["kind"] for record in ledger()} == {
        *("usage", "cost_state", "unreadable", "prompt", "tool_output", "guard", "session"),
        *("fault", "overhead", "compaction", "deferral", "limit"),
    }
    assert {record["mechanism"] for record in ledger("guard")} == {
        *("summary_guidance", "carry_over", "brief", "compaction"),
        *("cold_cache", "facts", "loops", "budget"),
    }
    keep(sealed)


def test_write_what_the_release_prints(te, sealed):
    write("commands", surface.commands(surface.te_command()))
    printed = {}
    for call in READINGS + ESTIMATES:
        for folder in ("te", "home/.claude", "work/runs"):
            shutil.rmtree(sealed / folder, ignore_errors=True)
        surface.restore(COMMIT, sealed)
        printed[call] = surface.output(te, sealed, call)
    write("figures", {call: surface.figures(printed[call]) for call in READINGS})
    write("keys", {call: surface.keys(value) for call, value in printed.items()})


def write(name, by_key):
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in by_key.items())
    (FROZEN / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def write_runs(te, monkeypatch):
    Path("repo").mkdir()
    write_pytest_suite(Path("repo"), 40)
    trials.commit(Path("repo"), {"README": "Orders\n"})
    paid = ("--model", MODEL, "--yes", "--out")
    trials.write_tasks(Path("tasks.toml"))
    with trials.route(commands("pytest -v", "touch solved")):
        te("ab", "run", "tasks.toml", *paid, "runs/trial")
    with trials.route(commands("touch solved")):
        te("ab", "run", "tasks.toml", "--mechanism", "brief", *paid, "runs/mechanism")
        trials.write_tasks(Path("tasks.toml"), {"prompts": ["Solve it.", "Is it done?"]})
        arms = ("--profile", "lean", "--against", "lossless")
        te("ab", "run", "tasks.toml", *arms, *paid, "runs/profiles")
    with trials.route(lambda request: commands(prompt_of(request).split("`")[1])(request)):
        te("ab", "scenarios", "pytest-fail", *paid, "runs/scenarios")
    monkeypatch.setitem(script.SCENARIOS, "short", script.Scenario("to 24k", 24_000))
    te("bench", "session", "--scenario", "short", "--out", "runs/session")


def write_conversations(host, model):
    def run(prompt, steps, *args, **env):
        done = host.run(prompt, steps, args=("--allowedTools", "Bash", *args), env=env)
        assert done.process.returncode == 0, done.process.stderr

    run(FIRST, model.play(), "--session-id", PLAIN)
    run(FIRST, model.growing_to(OVER_PROMPT), "--session-id", COMPACTED)
    steps = model.play((30_000, echo()), (31_000, say("ok")))
    run("Now the cart.", steps, "--resume", COMPACTED)
    fork = ("--resume", COMPACTED, "--fork-session", "--session-id", FORKED)
    run("Now the till.", model.play((32_000, say("ok"))), *fork)
    model.summary = ""  # so that the compaction fails, and the governor backs off
    steps = model.play((PREFIX, echo()), (OVER_CEILING, echo()), (OVER_CEILING, say("end")))
    run(FIRST, steps, "--session-id", LEAN, TE_PROFILE="lean")


def write_history(profile):
    numbers = count(1)

    def new_id():
        return f"{next(numbers):08}-7a4d-4e9b-8c5f-1d2e3f4a5b6c"

    tools = {"Bash": 300, "Read": 300, "Workflow": 600, "Agent": 500, "mcp__wiki__page": 200}
    first, second = (Session(profile, ids=new_id).switch(MODEL) for _ in range(2))
    for session in (first, second):
        session.offer(tools, {"deploy": 100}, {"/home/dev/shop/CLAUDE.md": 100}, system=400)
        session.prompt("Test it.").reply().run("pytest -v", passing_tests(60)).reply().save()
    first.subagent(MODEL).prompt().reply().save()
    rows = [transcripts.user(), transcripts.response(1, model=MODEL), '{"usage": torn\n']
    transcripts.write([*rows, transcripts.cost_state(3, model=MODEL)])


def write_hook_records(top):
    call_hook("SessionStart", source="startup")
    call_hook("PostToolUse", **bash("pytest -v", passing_tests(150)))
    missing = "Exit code 127\nbash: line 1: python: command not found"
    call_hook("PostToolUseFailure", **bash("python -V", ""), error=missing)
    call_hook("PostToolUse", **bash("python3 -V", "Python 3.12.1"))
    failing = bash("make", "") | {"tool_response": "Exit code 2\nmake: *** No rule to make target"}
    for _ in range(3):
        call_hook("PostToolBatch", tool_calls=[failing])

    # A large context whose cache has expired: a resume is warned, and a prompt is held.
    transcripts.write([transcripts.recent(4_000, (1, 100, 900_000, 5), model=MODEL)], mode="a")
    call_hook("SessionStart", source="resume")
    call_hook("UserPromptSubmit", prompt="now add the refund endpoint")
    call_hook("SessionEnd", reason="clear")
    call_hook("SessionStart", source="clear")
    call_hook("Stop")

    def window(kind, percent, seconds_left):
        resets_at = datetime.fromtimestamp(time.time() + seconds_left, UTC).isoformat()
        return {"kind": kind, "percentUsed": percent, "resetsAt": resets_at}

    call_hook("ModLimits", windows=[window("five_hour", 62, 10_800), window("seven_day", 11, 9e4)])
    common = {"session": transcripts.SESSION, "project": str(top / "work")}
    fault = append.new_record("fault", name="file_error", event="Stop", detail="", **common)
    unknown = append.new_record("overhead", overhead={"router_tokens": None}, **common)
    append.append([fault, unknown])


def keep(top):
    stored = FROZEN / "stored"
    shutil.rmtree(stored, ignore_errors=True)
    sources = {
        "te": ["te/*.*", "te/ledger/*.jsonl", "te/state/notes/*"],
        "work": ["work/prompts.jsonl", "work/runs/*/**/[!.]*"],
        "home/.claude": ["home/.claude/settings.json", "home/.claude/projects/**/*.jsonl"],
    }
    renamed = {}  # a raw file is named for its content, and the corpus may itself be one
    for (folder, patterns), place in zip(sources.items(), ("te", "work", "profile"), strict=True):
        for path in (path for each in patterns for path in top.glob(each) if path.is_file()):
            text = path.read_bytes().decode(errors="surrogateescape")
            if "-home-dev-shop" not in path.parts:  # the made-up history has no text of the host's
                text = without_the_hosts_prompt(text)
            data = scrubbed(text, top).encode(errors="surrogateescape")
            copy = stored / place / scrubbed(str(path.relative_to(top / folder)), top)
            if path.parent.name == "raw":
                renamed[path.name] = hashlib.sha256(data).hexdigest()
                copy = copy.with_name(renamed[path.name])
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
    for path in stored.glob("work/**/*.json*"):
        path.write_text(re.sub("[0-9a-f]{64}", lambda m: renamed.get(m[0], m[0]), path.read_text()))


def without_the_hosts_prompt(text):
    """That text is large, and is not ours to publish. What is left of a transcript can resume."""
    if text.startswith('{"model"') and '"system"' in text:  # a request of the session benchmark
        return json.dumps({"messages": [script.INSTRUCTION] * (script.INSTRUCTION in text)})
    kept, parents = [], {}
    for line in text.splitlines(True):
        line = re.sub("[0-9a-f-]{36}", lambda m: parents.get(m[0]) or m[0], line)
        if '"type":"api-request' in line or '"type":"attachment"' in line:
            row = json.loads(line)
            parents[row.get("uuid")] = row.get("parentUuid")
        elif '"isCompactSummary":true' in line:
            row = json.loads(line)
            row["message"]["content"] = "A summary."
            kept.append(json.dumps(row, separators=(",", ":")) + "\n")
        else:
            kept.append(line)
    return "".join(kept)


def scrubbed(text, top):
    places = {top: TOP, sys.prefix: "/venv", ROOT: "/plugin", tempfile.gettempdir(): "/scratch"}
    for place, neutral in places.items():
        text = text.replace(f"{projects_folder(place)}-", f"{projects_folder(neutral)}-")
        text = text.replace(str(place), neutral)
    return text
