"""What `te trim` leaves alone, and the trims that it must still find."""

import json
import os
import time

import pytest

from tests.support.history import START, Session

TOOLS = {"Bash": 900, "ToolSearch": 900, "Workflow": 6_000}
SKILLS = {"deploy": 400, "dataviz": 1_400}
ALL = {"Workflow", "deploy", "dataviz"}


def sessions(config, count=20, tools=TOOLS, skills=SKILLS, **options):
    made = [Session(config, **options).offer(tools, skills) for _ in range(count)]
    return [session.prompt().run("ls", "a").reply() for session in made]


def save(made):
    return [session.save() for session in made]


def proposed(te, *options):
    found = json.loads(te("trim", "--json", *options).stdout)["proposed"]
    return {each["name"]: each["bytes"] for each in found}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize("entrypoint", ["sdk-cli", "sdk-py", "cli"])
def test_one_off_runs_are_no_evidence_unless_asked_for(te, config, entrypoint):
    for _ in range(20):
        Session(config).offer(TOOLS).prompt(entrypoint=entrypoint).reply().save()
    assert not proposed(te)
    assert "One-off runs" in te("trim", "--apply", status=1).stderr
    assert set(proposed(te, "--min-sessions", "5")) == {"Workflow"}


def test_real_work_in_the_terminal_is_evidence(te, config):
    for _ in range(20):
        Session(config).offer(TOOLS).prompt(entrypoint="cli").run("ls", "a").reply().save()
    assert set(proposed(te)) == {"Workflow"}


@pytest.mark.parametrize("plugin", ["tokeneconomizer", "tokeneconomizer-mod"])
def test_recall_is_kept_though_it_was_never_used(te, config, plugin):
    servers = {f"mcp__{plugin}__recall": 600, "mcp__wiki__page": 600}
    save(sessions(config, tools=TOOLS | servers))
    assert set(proposed(te)) == ALL | {"wiki"}


def test_sessions_that_do_not_record_their_offer_vouch_for_nothing(te, config):
    save(Session(config, start=START - 999).prompt().reply() for _ in range(20))
    save(sessions(config, 1))
    assert not proposed(te)


def test_a_skill_of_today_stays_however_many_sessions_had_it(te, config):
    save(sessions(config))
    save(sessions(config, skills=SKILLS | {"fresh": 300}, start=int(time.time()) - 3_600))
    assert set(proposed(te)) == ALL


@pytest.mark.parametrize(
    "place",
    [
        "home/.claude/CLAUDE.md",
        "home/.claude/agents/releaser.md",
        "home/.claude/skills/release/SKILL.md",
        "repo/CLAUDE.md",
        "repo/app/CLAUDE.local.md",
        "repo/app/.claude/rules/ops/ship.md",
        "repo/app/docs/imported.md",
    ],
)
def test_a_skill_that_instructions_name_stays(te, sealed, config, place):
    save(sessions(config, project=str(sealed / "repo" / "app")))
    write(sealed / "repo/app/CLAUDE.md", "See @docs/imported.md. We have no dataviz-kit.")
    write(config / "skills/dataviz/SKILL.md", "---\nname: dataviz\n---")
    write(sealed / place, "To ship, use the `deploy` skill.")
    assert set(proposed(te)) == ALL - {"deploy"}
    assert "names it: deploy" in " ".join(te("trim").stdout.split())


def test_a_projects_skill_is_not_hidden_in_every_project(te, sealed, config):
    save(sessions(config, project=str(sealed / "repo")))
    write(sealed / "repo/.claude/skills/deploy/SKILL.md", "Ship it.")
    assert set(proposed(te)) == ALL - {"deploy"}


def test_nor_is_one_that_another_project_lacks(te, config):
    save(sessions(config))
    save(sessions(config, 1, skills={"dataviz": 1_400}, project="/home/dev/blog"))
    assert set(proposed(te)) == ALL - {"deploy"}


def test_nor_is_a_projects_server(te, sealed, config):
    save(sessions(config, tools=TOOLS | {"mcp__db__query": 700}, project=str(sealed / "repo")))
    assert "db" in proposed(te)
    write(sealed / "repo/.mcp.json", '{"mcpServers": {"db": {}}}')
    assert set(proposed(te)) == ALL


def test_nothing_is_proposed_while_a_folder_cannot_be_read(te, config, monkeypatch):
    save(sessions(config))
    locked = str(sessions(config, 1, project="/locked")[0].call("Workflow").save().parent)
    listed = os.scandir

    def refuse_one(path):  # permissions would not stop root
        if path == locked:
            raise PermissionError(13, "Permission denied", path)
        return listed(path)

    monkeypatch.setattr(os, "scandir", refuse_one)
    assert not proposed(te)
    assert locked in te("trim", "--apply", status=1).stderr


def test_a_tools_skill_goes_only_with_the_tool(te, config):
    save(sessions(config, skills={"workflow-authoring": 250}))
    assert set(proposed(te)) == {"Workflow", "workflow-authoring"}
    assert not proposed(te, "--keep", "Workflow")


def test_doctor_finds_a_trim_that_makes_requests_larger(te, config):
    save(sessions(config, skills={"workflow-authoring": 250}))
    te("trim", "--apply")
    write(
        config / "settings.json",
        '{"skillOverrides": {"workflow-authoring": "user-invocable-only"}}',
    )
    assert "makes requests larger" in te("doctor", "--json", status=1).stdout


def test_a_tool_that_is_deferred_by_now_is_not_promised(te, config):
    save(sessions(config))
    latest = Session(config, start=START + 999).offer({"Bash": 900, "ToolSearch": 900}, SKILLS)
    latest.attach(type="deferred_tools_delta", addedNames=["Workflow"], addedLines=["Workflow"])
    latest.prompt().reply().save()
    assert set(proposed(te)) == ALL - {"Workflow"}


def test_nor_is_one_that_a_fresh_install_is_about_to_defer(te, config, host_version):
    save(sessions(config))
    host_version("2.1.358")
    te("install")
    assert not proposed(te)  # it shortens the skills too
    host_version("2.1.240")
    assert set(proposed(te)) == ALL


def test_an_old_host_is_promised_only_what_it_does(te, config, host_version):
    made = sessions(config, tools={"mcp__plugin_kit_db__query": 700})
    delta = {"addedNames": ["plugin:kit:db"], "addedBlocks": ["x" * 99]}
    save(s.attach(type="mcp_instructions_delta", **delta).prompt().reply() for s in made)
    host_version("2.1.358")
    assert proposed(te) == SKILLS | {"plugin_kit_db": 800}
    host_version("2.1.99")
    assert not proposed(te) and "2.1.100" in te("trim", "--apply", status=1).stderr
    host_version("2.1.120")
    assert proposed(te) == {"plugin_kit_db": 700}
    te("trim", "--apply")
    written = json.loads((config / "settings.json").read_text())
    assert written == {"permissions": {"deny": ["mcp__plugin_kit_db"]}}


@pytest.mark.parametrize("undo", [("trim", "--undo"), ("uninstall",)])
@pytest.mark.parametrize("unresolved", [False, True])
def test_trims_made_through_a_link_are_undone(te, sealed, config, monkeypatch, undo, unresolved):
    save(sessions(config))
    write(config / "settings.json", '{"model":   "opus"}')
    (sealed / "link").symlink_to(config)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(sealed / "link"))
    te("trim", "--apply")
    for record in (sealed / "te").glob("*.json") if unresolved else ():  # the older form
        record.write_text(record.read_text().replace(str(config), str(sealed / "link")))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(config))
    te(*undo)
    assert (config / "settings.json").read_text() == '{"model":   "opus"}'
