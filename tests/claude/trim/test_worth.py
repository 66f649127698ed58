"""`te trim` judges a piece by what it still costs beside the plugin's shorter listings."""

import json

import pytest

from tests.claude.trim.test_evidence import proposed
from tests.support.history import START, Session
from tokeneconomizer.governor import state

CLAUSE = "Ships the shop to the staging servers"
WHOLE = f"{CLAUSE}. {'Use it whenever someone says so. ' * 30}"
SHORT = f"{CLAUSE}…"
TOOLS = {"Bash": 900, "ToolSearch": 900}
SKILL_BYTES, SERVER_BYTES = len(f"- deploy: {WHOLE}\n"), len(f"## wiki\n{WHOLE}\nmcp__wiki__t0\n")
UNSHORTENED = {"deploy": SKILL_BYTES, "wiki": SERVER_BYTES}


def history(config, count=20, text=WHOLE, tools=TOOLS, skill="deploy", server_tools=1, start=START):
    names = [f"mcp__wiki__t{number}" for number in range(server_tools)]
    for _ in range(count):
        session = Session(config, start=start).offer(tools)
        session.attach(type="skill_listing", content=f"- {skill}: {text}", names=[skill])
        instructions = {"addedNames": ["wiki"], "addedBlocks": [f"## wiki\n{text}"]}
        session.attach(type="mcp_instructions_delta", **instructions)
        session.attach(type="deferred_tools_delta", addedNames=names, addedLines=names)
        session.context += (2 * len(text) + 15 * server_tools) // 4
        session.prompt().run("ls", "a").reply().save()
    return session


@pytest.fixture
def installed(te, host_version):
    host_version("2.1.358")
    te("install")


@pytest.mark.parametrize("text", [WHOLE, SHORT], ids=["whole", "short"])
def test_what_the_plugin_shortens_is_left_to_it(te, config, installed, text):
    history(config, text=text)
    before = (config / "settings.json").read_text()
    shown = te("trim", "--apply").stdout
    assert "Nothing to trim" in shown and "already shortens the rest (2)" in shown
    assert (config / "settings.json").read_text() == before


def test_a_server_with_many_tools_is_worth_their_names(te, config, installed):
    history(config, server_tools=40)
    names = sum(len(f"mcp__wiki__t{number}\n") for number in range(40))
    [(name, size)] = proposed(te).items()
    assert name == "wiki" and names < size < names + 400


def test_with_no_tool_search_a_server_keeps_its_instructions(te, config, installed):
    history(config, tools={"Bash": 900, "mcp__wiki__page": 100})
    assert proposed(te) == {"wiki": SERVER_BYTES + 100}


@pytest.mark.parametrize(("skill", "left"), [("deploy", {"deploy", "wiki"}), ("dataviz", {"wiki"})])
def test_in_a_short_history_only_a_bundled_skill_is_shortened(te, config, installed, skill, left):
    history(config, count=5, skill=skill)
    assert set(proposed(te, "--min-sessions", "5")) == left


def test_a_skill_that_claude_md_names_is_not_said_to_be_shortened(te, config, installed):
    history(config)
    (config / "CLAUDE.md").write_text("To ship, use the deploy skill.")
    [spared] = json.loads(te("trim", "--json").stdout)["spared"]
    assert (spared["name"], spared["bytes"], spared["shortened"]) == ("deploy", SKILL_BYTES, False)


def edit_settings(config, **changes):
    file = config / "settings.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize(
    "why", ["lossless", "switch", "uninstalled", "old host", "no hooks", "policy"]
)
def test_where_nothing_is_shortened_the_whole_size_counts(te, config, installed, host_version, why):
    history(config, count=19)
    latest = history(config, count=1, start=START + 99)
    {
        "lossless": lambda: te("tune", "--apply", "lossless"),
        "switch": lambda: te("config", "set", "context.short_listings", "false"),
        "uninstalled": lambda: te("uninstall"),
        "old host": lambda: host_version("2.1.240"),
        "no hooks": lambda: edit_settings(config, disableAllHooks=True),
        "policy": lambda: state.save(latest.id, state.GovernorState(hindrance=state.UNHEARD)),
    }[why]()
    assert proposed(te) == UNSHORTENED


def test_short_listings_show_the_mod_and_older_sessions_tell_the_whole_size(te, config):
    history(config, count=1)
    history(config, text=SHORT, start=START + 99)
    assert not proposed(te)
    te("tune", "--apply", "lossless")
    assert proposed(te) == UNSHORTENED


def test_a_connector_is_not_denied_for_twenty_tokens(te, config):
    history(config, text="Does it.", server_tools=4)
    assert not proposed(te)
    assert "too small to be worth a setting: wiki, deploy." in te("trim").stdout


def test_the_audit_advises_a_trim_for_what_would_be_left(te, config, installed):
    def advised():
        advice = json.loads(te("audit", "--json").stdout)["advice"]
        return sum(each["avoids"] for each in advice if each["action"] == "te trim --apply")

    history(config, server_tools=40)
    history(config, count=1, text=SHORT, server_tools=40, start=START + 99)
    [size] = proposed(te).values()
    assert advised() == pytest.approx(21 * size / 4 * (1.25 + 0.1), rel=0.02)
