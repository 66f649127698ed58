"""Writes `released/`, but for names.json. In a checkout of a release, with the real host:

pytest tests/contract/freeze.py
"""

import hashlib
import json
import re
import shutil
import sys
import tempfile
from itertools import count
from pathlib import Path

from tests.contract import surface
from tests.contract.surface import RELEASED, TOP
from tests.support import transcripts, trials
from tests.support.history import Session, passing_tests
from tests.support.hooks import bash, call_hook, ledger
from tests.support.metered import commands, prompt_of
from tests.support.model_server import model_server, says
from tests.support.projects import write_pytest_suite
from tests.support.tools import ROOT
from tokeneconomizer.ledger import append

MODEL = "claude-sonnet-4-5"
HOST_SETTINGS = '\ufeff{\r\n\t"model": "sonnet",\r\n\t"permissions": {"deny": ["Bash(rm *)"]}\r\n}'
SETTINGS = {
    "budget.daily_tokens": "900000",
    "cold_cache.hold": "true",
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


def test_write_the_stored_files(te, sealed, monkeypatch):
    profile = sealed / "home" / ".claude"
    write_trials(te)
    write_history(profile)
    (profile / "settings.json").write_bytes(HOST_SETTINGS.encode())
    te("trim", "--min-sessions", "1", "--keep", "Agent", "--apply")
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
    te("bench", "fetch", "--out", "runs/fetch")
    write_hook_records(sealed)
    te("usage")
    kinds = {"usage", "cost_state", "unreadable", "prompt", "tool_output", "guard", "session"}
    assert {record["kind"] for record in ledger()} == {*kinds, "fault", "overhead"}
    keep(sealed)


def test_write_what_the_release_prints(te, sealed):
    write(RELEASED / "commands.json", surface.commands())
    printed = {}
    for call in surface.READINGS + surface.ESTIMATES:
        for folder in ("te", "home/.claude", "work/runs"):
            shutil.rmtree(sealed / folder, ignore_errors=True)
        surface.restore(sealed)
        printed[call] = surface.output(te, sealed, call)
    readings = {call: printed[call] for call in surface.READINGS}
    write(RELEASED / "figures.json", {call: surface.figures(v) for call, v in readings.items()})
    write(RELEASED / "keys.json", {call: surface.keys(v) for call, v in printed.items()})


def write(path, by_name):
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in by_name.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def write_trials(te):
    Path("repo").mkdir()
    write_pytest_suite(Path("repo"), 40)
    trials.commit(Path("repo"), {"README": "Orders\n"})
    trials.write_tasks(Path("tasks.toml"))
    paid = ("--model", MODEL, "--yes", "--out")
    with trials.route(commands("pytest -v", "touch solved")):
        te("ab", "run", "tasks.toml", *paid, "runs/trial")
    with trials.route(commands("touch solved")):
        te("ab", "run", "tasks.toml", "--aa", *paid, "runs/aa")
    with trials.route(lambda request: commands(prompt_of(request).split("`")[1])(request)):
        te("ab", "scenarios", "pytest-fail", *paid, "runs/scenarios")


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
    call_hook("SessionStart", source="clear")
    common = {"session": transcripts.SESSION, "project": str(top / "work")}
    fault = append.new_record("fault", name="file_error", event="Stop", detail="", **common)
    unknown = append.new_record("overhead", overhead={"router_tokens": None}, **common)
    append.append([fault, unknown])


def keep(top):
    stored = RELEASED / "stored"
    shutil.rmtree(stored, ignore_errors=True)
    passing = shutil.ignore_patterns(".lock", "state", "tool-results", "repo", "tasks.toml")
    for source, name in (("te", "te"), ("work", "work"), ("home/.claude", "profile")):
        shutil.copytree(top / source, stored / name, ignore=passing)
    # A raw file is named for its content, and the corpus may itself be one.
    renamed = {}
    for path in list(stored.glob("work/runs/*/raw/*")):
        text = without_the_hosts_prompt(path.read_bytes().decode(errors="surrogateescape"))
        data = scrubbed(text, top).encode(errors="surrogateescape")
        renamed[path.name] = hashlib.sha256(data).hexdigest()
        path.unlink()
        path.with_name(renamed[path.name]).write_bytes(data)
    for path in stored.rglob("*.json*"):
        text = re.sub("[0-9a-f]{64}", lambda m: renamed.get(m[0], m[0]), path.read_bytes().decode())
        path.write_bytes(scrubbed(text, top).encode())


def without_the_hosts_prompt(text):
    """Those rows are large, and are not ours to publish."""
    rows = ('"type":"api-request', '"type":"attachment"')
    return "".join(line for line in text.splitlines(True) if not any(r in line for r in rows))


def scrubbed(text, top):
    places = {top: TOP, sys.prefix: "/venv", ROOT: "/plugin", tempfile.gettempdir(): "/scratch"}
    for place, neutral in places.items():
        text = text.replace(str(place), neutral)
    return re.sub(r"/-[\w-]*?-te-ab-", "/-scratch-te-ab-", text)  # a transcript folder's name
