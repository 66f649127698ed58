import json
from pathlib import Path

from tests.support import mcp_server
from tests.support.history import passing_tests
from tests.support.scripted_claude import say, tool


def test_it_finds_each_part_in_what_the_real_host_writes(host, te):
    mcp_server.configure(host.config, {"tracker": ["save"]})
    (host.work / "CLAUDE.md").write_text("Keep it short.\n" * 50)
    (host.work / "notes.txt").write_text("a note\n" * 100)
    (host.work / "pytest").write_text(f"#!/bin/sh\ncat <<'END'\n{passing_tests(100)}\nEND\n")
    (host.work / "pytest").chmod(0o755)
    steps = [
        tool("Bash", command="./pytest -v"),
        *[tool("Bash", command="cat notes.txt") for _ in range(2)],
        *[tool("Bash", command="make nothing") for _ in range(3)],
        tool("Agent", description="d", prompt="p", run_in_background=False),
        say("back"),
    ]
    session = host.run("work", steps, plugin=None).result["session_id"]
    host.run("/compact", args=["--resume", session])
    host.run("again", [tool("Bash", command="./pytest -v")])

    audit = json.loads(te("audit", "--json").stdout)
    parts = {part["part"]: part for part in (*audit["parts"], audit["remainder"])}
    total = json.loads(te("usage", "--json").stdout)["total"]["effective"]
    assert round(sum(part["tokens"] for part in parts.values()), 2) == audit["total"] == total
    assert {name for name, part in parts.items() if part["tokens"] > 0} == {
        *("fixed_prefix", "tool_output", "repeated_reads", "failure_loops"),
        *("subagents", "output", "side_requests", "remainder"),
    }
    assert {(line["kind"], line["name"]) for line in parts["fixed_prefix"]["lines"]} >= {
        ("tool", "Bash"),
        ("mcp_server", "tracker"),
        ("skill", "dataviz"),
        ("claude_md", str(host.work / "CLAUDE.md")),
    }
    reasons = audit["compression"]["reasons"]
    assert (reasons["compressed"], reasons["already_compressed"]) == (1, 1)


def test_audit_report_and_trim_run_from_the_slash_command(host, sealed):
    host.run("hello", [say("hi")])
    shown = {}
    for command in ("audit", "report", "trim --min-sessions 1"):
        run = host.run(f"/tokeneconomizer {command}")
        assert run.requests == []
        shown[command.split()[0]] = run.result["result"]
    page = Path(sealed, "te", "report.html")
    assert "Fixed prefix" in shown["audit"] and "Effective tokens =" in shown["audit"]
    assert str(page) in shown["report"] and "Fixed prefix" in page.read_text()
    assert "Nothing was changed" in shown["trim"]
    assert not (host.config / "settings.json").exists()
