"""Seeded damage to real inputs: nothing may crash, hang or print."""

import copy
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.stress.test_bad_machine import EVENTS
from tests.support.hooks import ledger, payload, write_settings
from tests.support.tools import ROOT
from tokeneconomizer.claude import events
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.claude.transcript import latest
from tokeneconomizer.guards import effects, loops
from tokeneconomizer.guards.learning import Learner
from tokeneconomizer.hook import boundary
from tokeneconomizer.hook.boundary import Interruptible
from tokeneconomizer.local.mode import route
from tokeneconomizer.output.options import compress
from tokeneconomizer.output.shell import command

HANG_SECONDS = 30
PIECES = [
    *"\n\r\t\0 '\"`\\$(){}[]<>|&;#=:-/*é😀\u2028\ud800",
    "\x1b[31m",
    "<<E\n",
    "$((",
    "9" * 5000,
]
VALUES = [
    None,
    True,
    -1,
    1.5,
    10**30,
    "",
    "\ud800",
    "\0",
    "../..",
    "x" * 5000,
    [],
    [None],
    {},
    [{}],
]
CASES = [
    json.loads(line)
    for top in ("tokeneconomizer/lab", "tests/output")
    for file in sorted((ROOT / top).rglob("*.jsonl"))
    for line in file.read_text().split("\n")
    if '"exit_code"' in line
]


@pytest.fixture(autouse=True)
def prints_nothing(capfd):
    yield
    assert capfd.readouterr() == ("", "")


def damaged_text(rng, text):
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(text))
        end = min(len(text), start + rng.choice([0, 1, 10, 300, len(text)]))
        middle = rng.choice(["", rng.choice(PIECES), rng.choice(PIECES) * 50, text[start:end] * 2])
        text = text[:start] + middle + text[end:]
    return text


def damaged_lines(rng, text):
    lines = text.split("\n")
    for _ in range(rng.randint(1, 5)):
        line = lines.pop(rng.randrange(len(lines)))
        for _ in range(rng.randint(not lines, 2)):
            lines.insert(rng.randint(0, len(lines)), line)
    return "\n".join(lines)


def damaged_value(rng, value):
    value = copy.copy(value)
    if isinstance(value, dict | list) and value and rng.random() < 0.9:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = damaged_value(rng, value[key])
        if rng.random() < 0.1:
            del value[key]
        return value
    return (
        damaged_text(rng, value)
        if isinstance(value, str) and rng.random() < 0.5
        else rng.choice(VALUES)
    )


@pytest.mark.parametrize("name", EVENTS)
def test_hook_input(rng, scale, name):
    write_settings("[cold_cache]\nhold = true\n[loops]\nstop = true\n[budget]\ndaily_tokens = 1")
    rounds = 150 * scale
    for _ in range(rounds):
        fields = damaged_value(rng, damaged_value(rng, payload(name, **EVENTS[name])))
        if isinstance(fields, dict) and isinstance(fields.get("transcript_path"), str):
            fields["transcript_path"] = payload(name)["transcript_path"]  # files are written there
        text = damaged_text(rng, json.dumps(fields)) if rng.random() < 0.1 else json.dumps(fields)
        data = text.encode(errors="surrogatepass")
        reply = boundary.run(name, lambda data=data: events.parse(name, data))
        assert reply.keys() <= {"hookSpecificOutput", "systemMessage", "continue", "stopReason"}
    unexpected = [
        (r["name"], r["detail"]) for r in ledger("fault") if r["name"] != "malformed_input"
    ]
    assert unexpected == []
    assert len(ledger("prompt")) == rounds * (name == "UserPromptSubmit")


def test_the_command_parser_and_its_users(rng, scale):
    for _ in range(400 * scale):
        line = damaged_text(rng, " && ".join(case["command"] for case in rng.sample(CASES, 2)))
        with Interruptible(HANG_SECONDS):
            assert command.family(line).isascii()
            loops.Tracker({}, "").follow(
                ToolResult("Bash", {"command": line}, f"Exit code 1\n{line}", True)
            )
            failed, learner = rng.random() < 0.5, Learner({}, "", "/")
            result = ToolResult("Bash", {"command": line}, "Exit code 1\n" * failed + line, failed)
            learner.batch_ended(learner.ran([], result, "/"), [])
            assert effects.of(line)
            route(line, mode="hard")


def test_each_filter(rng, scale):
    used = set()
    for case in CASES * (4 * scale):
        output = rng.choice([damaged_text, damaged_lines])(rng, case["output"])
        exit_code = rng.choice([case["exit_code"], 0, 1])
        with Interruptible(HANG_SECONDS):
            result = compress(case["command"], output, exit_code, path="/o.txt")
        assert result.fault is None, (case["command"], output)
        assert result.sent_bytes <= result.host_bytes
        used.update((result.filter or "").split("+"))
    assert len(used) > 20


def test_the_transcript_reader(sealed, rng, scale, te):
    config = sealed / "home" / ".claude"
    script = ROOT / "tests" / "support" / "make_transcripts.py"
    subprocess.run([sys.executable, script, config, "--megabytes", str(2 * scale)], check=True)
    for path in sorted(config.rglob("*.jsonl")):
        rows = [line for line in Path(path).read_text().split("\n") if line.endswith("}")]
        for position, row in enumerate(rows):
            if rng.random() < 0.7:
                rows[position] = json.dumps(damaged_value(rng, json.loads(row)))
            elif rng.random() < 0.3:
                rows[position] = damaged_text(rng, row)
        path.write_bytes("\n".join(rows).encode(errors="surrogatepass"))
        latest.last_request(str(path))
    with Interruptible(HANG_SECONDS * scale):
        first = json.loads(te("usage", "--json").stdout)["total"]
        assert json.loads(te("usage", "--json", "--by", "project").stdout)["total"] == first
        for arguments in (["audit"], ["report"], ["ledger", "verify"]):
            te(*arguments)
    assert first["output"] > 0
