import json
from pathlib import Path

from tests.support import mcp_server
from tests.support.history import passing_tests
from tests.support.metered import metered_api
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
    script = iter(steps)
    with metered_api(lambda _: next(script, say("done"))) as (url, _):
        billed = {"ANTHROPIC_BASE_URL": url}  # by bytes, so that the context grows
        session = host.run("work", plugin=None, env=billed).result["session_id"]
        host.run("/compact", args=["--resume", session], env=billed)
        script = iter([tool("Bash", command="./pytest -v")])
        host.run("again", env=billed)

    audit = json.loads(te("audit", "--json").stdout)
    parts = {part["part"]: part for part in (*audit["parts"], audit["remainder"])}
    total = json.loads(te("usage", "--json").stdout)["total"]["effective"]
    assert round(sum(part["tokens"] for part in parts.values()), 2) == audit["total"] == total
    assert {name for name, part in parts.items() if part["tokens"] > 0} >= {
        *("fixed_prefix", "tool_output", "repeated_reads", "failure_loops"),
        *("subagents", "output", "tool_inputs", "compactions"),
    }
    assert audit["remainder"]["tokens"] < 0.08 * total and not audit["odd_rows"]
    assert {(line["kind"], line["name"]) for line in parts["fixed_prefix"]["lines"]} >= {
        ("tool", "Bash"),
        ("mcp_server", "tracker"),
        ("skill", "dataviz"),
        ("claude_md", str(host.work / "CLAUDE.md")),
    }
    reasons = audit["compression"]["reasons"]
    assert (reasons["compressed"], reasons["already_compressed"]) == (1, 1)


def test_the_advised_effort_setting_lowers_the_effort(host, te):
    script = [say("done")]
    high = host.run("think", script, plugin=None, args=["--effort", "high"])
    assert high.requests[0]["output_config"]["effort"] == "high"
    (path,) = host.config.glob("projects/*/*.jsonl")
    # The scripted model does not think, so its reply is made a thought.
    path.write_text(path.read_text().replace('"type":"text","text":"done"', '"type":"thinking"'))
    advice = json.loads(te("audit", "--json").stdout)["advice"]
    (setting,) = [each["action"] for each in advice if "effortLevel" in each["action"]]
    for level in ("high", "medium"):
        (host.config / "settings.json").write_text(f"{{{setting.replace('medium', level)}}}")
        assert host.run("again", plugin=None).requests[0]["output_config"]["effort"] == level


def test_audit_report_and_trim_run_from_the_slash_command(host, sealed):
    host.run("hello", [say("hi")])
    shown = {}
    for command in ("audit", "tune", "report", "trim --min-sessions 1"):
        run = host.run(f"/tokeneconomizer {command}")
        assert run.requests == []
        shown[command.split()[0]] = run.result["result"]
    page = Path(sealed, "te", "report.html")
    assert "Fixed prefix" in shown["audit"] and "Effective tokens =" in shown["audit"]
    assert str(page) in shown["report"] and "Fixed prefix" in page.read_text()
    assert "too little history" in shown["tune"]
    assert "Nothing was changed" in shown["trim"]
    assert not (host.config / "settings.json").exists()
