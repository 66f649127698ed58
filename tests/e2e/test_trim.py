import json

import pytest

from tests.support import mcp_server
from tests.support.scripted_claude import say, tool

ALLOWED = ["--allowedTools", "Bash", "Skill", "mcp__tracker"]


def first_request(host, **options):
    return json.dumps(host.run("hello", plugin=None, **options).requests[0], separators=",:")


def test_the_first_request_shrinks_by_a_third_and_undo_brings_it_back(host, te):
    host.run("list the files", [tool("Bash", command="ls")], plugin=None)
    before = first_request(host)
    report = json.loads(te("trim", "--min-sessions", "2", "--apply", "--json").stdout)
    run = host.run("hello", [tool("Bash", command="echo works")], plugin=None)
    after = json.dumps(run.requests[0], separators=",:")
    print(f"first request: {len(before):,} bytes, trimmed {len(after):,}")
    assert len(after) <= len(before) * 2 / 3
    promised = sum(each["bytes"] for each in report["proposed"])
    assert len(before) - len(after) == pytest.approx(promised, rel=0.1)
    assert run.tool_results[0]["content"] == "works"
    te("trim", "--undo")
    assert len(first_request(host)) == len(before)


@pytest.mark.parametrize("deferred", ["true", "false"])
def test_what_was_used_stays_and_an_unused_server_goes_whole(host, te, deferred):
    for name in ("typed", "delegated", "idle"):
        folder = host.config / "skills" / name
        folder.mkdir(parents=True)
        about = f"About {name}. " * 20
        (folder / "SKILL.md").write_text(f"---\ndescription: {about}\n---\nBody of {name}.")
    mcp_server.configure(host.config, {"tracker": ["save"], "my wiki.x": ["page"]})
    options = {"env": {"ENABLE_TOOL_SEARCH": deferred}, "args": ALLOWED}
    delegate = tool("Agent", description="d", prompt="p", run_in_background=False)
    steps = [delegate, tool("mcp__tracker__save"), tool("Skill", skill="delegated"), say("back")]
    host.run("/typed", steps, plugin=None, **options)
    # The host's own count of skills is not to be the only witness.
    mcp_server.configure(host.config, {"tracker": ["save"], "my wiki.x": ["page"]})
    kept = ("About typed", "About delegated", "mcp__tracker__save", "of the tracker", '"Agent"')
    dropped = ("About idle", "mcp__my_wiki_x__page", "of the my wiki.x", '"name":"Workflow"')
    before = first_request(host, **options)
    assert [text for text in (*kept, *dropped) if text not in before] == []

    te("trim", "--min-sessions", "2", "--apply")
    run = host.run("/idle", plugin=None, **options)
    after = json.dumps(run.requests[0], separators=",:")
    assert [text for text in (*kept, *dropped) if text in after] == list(kept)
    assert "Body of idle" in after
    assert len(after) <= len(before) * 2 / 3


def test_with_workflow_kept_the_request_shrinks_as_promised(host, te):
    before = first_request(host)
    options = ("--min-sessions", "1", "--keep", "Workflow", "--apply", "--json")
    promised = sum(each["bytes"] for each in json.loads(te("trim", *options).stdout)["proposed"])
    assert len(before) - len(first_request(host)) == pytest.approx(promised, rel=0.1)


def test_beside_the_plugin_no_skill_that_it_shortens_is_worth_a_setting(host, te):
    host.run("hello")
    report = json.loads(te("trim", "--min-sessions", "1", "--json").stdout)
    assert "skill" not in {each["kind"] for each in report["proposed"]}
    shortened = {each["name"] for each in report["too_small"] if each["shortened"]}
    assert {"dataviz", "update-config", "workflow-authoring"} <= shortened
