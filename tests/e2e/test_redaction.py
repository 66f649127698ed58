"""Beside a redacting hook, wherever it is set, nothing leaks to the model or a saved original."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import redactors
from tests.support.hooks import faults, ledger
from tests.support.host import Host
from tests.support.redactors import document, failing_run, hooks, plugin, secret, write
from tests.support.scripted_claude import say, sealed_env, tool
from tests.support.tools import ROOT, require

SCAN = (
    f"PYTHONPATH={ROOT} {sys.executable} -c 'import os; from tokeneconomizer.claude import "
    'other_hooks as o; print(*o.on_output_of("Bash", os.getcwd()), sep=chr(10))\' >{}'
)


def assert_no_leak(run, sealed):
    kept = [*sealed.rglob("tool-results/te-*"), *(sealed / "te").rglob("*.json*")]
    assert "-zq47" not in json.dumps([request["messages"] for request in run.requests])
    assert [path for path in kept if "-zq47" in path.read_text()] == []
    assert faults() == []


def install_from_marketplace(host, store):
    shop = host.home / "shop"
    entry = {"name": "entry", "source": "./entry", "strict": False, "hooks": hooks("entry")}
    listed = [entry, {"name": "installed", "source": "./installed"}]
    write(shop / "entry" / "README.md", "")
    plugin(shop / "installed")
    listing = {"name": "shop", "owner": {"name": "t"}, "plugins": listed}
    write(shop / ".claude-plugin" / "marketplace.json", listing)
    env = sealed_env(host.home, "http://127.0.0.1:1") | store
    for words in (
        ["marketplace", "add", shop],
        *(["install", f"{e['name']}@shop"] for e in listed),
    ):
        subprocess.run([host.program, "plugin", *words], env=env, check=True, capture_output=True)


def test_in_each_place_the_redaction_holds_and_output_is_compressed(host, sealed, outputs):
    checkout, home, config = host.work, host.home, host.config
    host.work = redactors.repository(checkout)
    write(config / "settings.json", {"hooks": hooks("user")})
    write(host.work / ".claude" / "settings.json", {"hooks": hooks("project")})
    write(host.work / ".claude" / "settings.local.json", {"hooks": hooks("local")})
    write(checkout / ".claude" / "settings.local.json", {"hooks": hooks("checkout")})
    plugin(config / "skills" / "in-skills")
    write(config / "skills" / "skill" / "SKILL.md", document("skill"))
    write(config / "commands" / "command.md", document("command"))
    write(config / "agents" / "team" / "agent.md", document("agent"))
    write(home / "given" / "skills" / "plugins-skill" / "SKILL.md", document("plugins-skill"))
    env = {"CLAUDE_CODE_PLUGIN_CACHE_DIR": str(home / "store")}
    install_from_marketplace(host, env)
    env["CLAUDE_CODE_PLUGIN_DIRS"] = plugin(home / "variable")
    args = ["--allowedTools", "Bash,Skill", "--plugin-dir", plugin(home / "given")]
    args += ["--settings", json.dumps({"hooks": hooks("option")})]

    # Each place, with what the scan calls it.
    places = {
        "user": str(config / "settings.json"),
        "project": "app/.claude/settings.json",
        "local": "app/.claude/settings.local.json",
        "checkout": "work/.claude/settings.local.json",
        "option": "--settings",
        **{name: f"the plugin {name}" for name in ("in-skills", "entry", "installed")},
        **{name: f"the plugin {name}" for name in ("variable", "given")},
        **{name: f"/{name}/SKILL.md" for name in ("skill", "plugins-skill")},
        "command": "command.md",
        "agent": "agent.md",
    }
    *in_main, in_agent = (outputs(failing_run(secret(place))) for place in places)
    skills = (tool("Skill", skill=name) for name in ("skill", "command", "given:plugins-skill"))
    agent = {"subagent_type": "agent", "run_in_background": False}
    steps = [
        *skills,
        [call for step in in_main for call in step],
        tool("Agent", description="test", prompt="run it", **agent),
        in_agent,
        say("ran it"),
        tool("Bash", command=SCAN.format(sealed / "scan")),
    ]
    run = host.run("test", steps, args=args, env=env)

    assert_no_leak(run, sealed)
    sent = {block["tool_use_id"]: block["content"] for block in run.tool_results}
    for place, [call] in zip(places, [*in_main, in_agent], strict=True):
        assert "[hidden]-b] FAILED" in sent[call["id"]], place
        assert "PASSED" not in sent[call["id"]], place
    assert len(list(sealed.rglob("tool-results/te-*"))) == len(places)
    assert sorted(record["tool_use_id"] for record in ledger("tool_output")) == sorted(sent)
    found = (sealed / "scan").read_text()
    assert [place for place, name in places.items() if name not in found] == []


def under_managed_settings(host, settings):
    """Gives the host an /etc of the test's own, with an organisation's settings in it."""
    etc = write(host.home / "etc" / "claude-code" / "managed-settings.json", settings).parents[1]
    for name in ("passwd", "hosts"):
        shutil.copy(f"/etc/{name}", etc)
    start = f'exec {require("bwrap")} --dev-bind / / --bind {etc} /etc {host.program} "$@"'
    host.program = os.environ["CLAUDE_BIN"] = str(write(etc / "claude", f"#!/bin/sh\n{start}"))
    os.chmod(host.program, 0o755)


@pytest.mark.parametrize("place", ["user", "managed"])
def test_what_lies_behind_the_hosts_cut_is_used_only_as_the_hook_left_it(
    host, sealed, outputs, place
):
    if place == "managed":
        under_managed_settings(host, {"hooks": hooks(place)})
    else:
        write(host.config / "settings.json", {"hooks": hooks(place)})
    steps = [
        outputs(failing_run(secret(place))),
        outputs(failing_run(secret(place), 900)),  # past the preview, and the host's usual read
        outputs(failing_run(secret(place), 3_000)),  # past all that a hook is given
        outputs(failing_run(secret(place), 900, failure_at=450), status=1),  # between the ends
    ]
    run = host.run("test", steps)
    assert_no_leak(run, sealed)
    short, long, longer, failed = (block["content"] for block in run.tool_results)
    assert "[hidden]-b] FAILED" in short and "PASSED" not in short
    assert ("[hidden]-b] FAILED" if place == "user" else "<persisted-output>") in long
    assert longer.startswith("<persisted-output>")
    assert "1 failed, 899 passed" in failed and len(failed) < 3_000


SCRUB = 'JSON.parse(JSON.stringify(%s).replaceAll("key-of-mod-zq47", "[hidden]"))'
MODS = {
    "append": f"on('session.append', {{door: 'tool-result'}}, (_, e, n) => n({SCRUB % 'e'}))",
    "call": "on('tool.call', {tool: 'Bash'}, async (_, e, n) => { const r = await n(e);"
    f"return r.isError ? r : {{result: {SCRUB % 'r.result'}}} }})",
}


@pytest.mark.parametrize(
    ("kind", "is_later"), [("append", False), ("append", True), ("call", False)]
)
def test_another_mods_redaction_holds(host, sealed, outputs, kind, is_later):
    theirs, word = redactors.mod(host.home / "scrub", MODS[kind]), secret("mod")
    first, second = (ROOT, theirs) if is_later else (theirs, ROOT)
    steps = [
        outputs(failing_run(word)),
        outputs(failing_run(word, 900)),
        outputs(failing_run(word, 900, failure_at=450), status=1),
    ]
    args = ["--allowedTools", "Bash", "--plugin-dir", str(first)]
    run = host.run("test", steps, args=args, plugin=second)
    assert_no_leak(run, sealed)
    assert "[hidden]-b] FAILED" in run.tool_results[0]["content"]
    assert ledger("tool_output")[0]["reason"] == ("no_original" if is_later else "compressed")


def test_a_host_with_no_mod_stands_down_for_a_hook_above_the_project(sealed, outputs):
    host = Host(sealed, "2.1.240")
    write(host.work / ".claude" / "settings.local.json", {"hooks": hooks("root")})
    host.work = redactors.repository(host.work)
    run = host.run("test", [outputs(failing_run(secret("root")))])
    assert_no_leak(run, sealed)
    assert [record["reason"] for record in ledger("tool_output")] == ["other_hook"]
