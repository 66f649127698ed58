"""Listings, skills, subagents and lean's additions in `te tune`. A read weighs 0.1 by default."""

import json

import pytest

from tests.support.history import Session
from tests.support.hooks import write_settings
from tokeneconomizer.ledger import append

# Each test's mechanism is then the only difference between the profiles.
ALONE = (
    "[cache]\nkeep_warm = false\n[context]\ncarry_over = false\nbrief = false\ncompact = false\n"
)
CLAUSE = "Use it to do one thing and do that well"
NOTE = 270 / 2.4
AGENTS_TOOLS = {
    "Bash": 4_000,
    "ToolSearch": 4_000,
    "Agent": 4_000,
    "Skill": 2_000,
    "ListAgents": 2_000,
}


@pytest.fixture(autouse=True)
def alone(sealed):
    write_settings(ALONE)


def avoided(tune, key="avoided"):
    return pytest.approx([each[key] for each in tune()["profiles"].values()], abs=2)


def record(session, kind="guard", **fields):
    made = append.new_record(kind, session=session.id, agent=session.agent, **fields)
    append.append([made | {"ts": session.now}])


def listing(session, *names, rest=4_000):
    """Shortening takes 1,000 tokens from each entry."""
    more = ", " + "x" * (rest + 1) if rest else "…"
    content = "\n".join(f"- {name}: {CLAUSE}{more}" for name in names)
    session.attach(type="skill_listing", content=content, names=names, isInitial=True)
    session.context += len(content) // 4
    return session


def plain(config, **options):
    return Session(config, **options).offer({"Bash": 4_000})


def test_a_bundled_skill_is_shortened_unless_it_is_wanted(config, tune):
    session = listing(plain(config), "init", "loop", "run", "simplify", "plugin:new")
    session.prompt("go").call("Skill", skill="loop").reply().save()
    (config / "CLAUDE.md").write_text("Always simplify.")
    spared = (2_000 - NOTE) * (1.25 + 0.1)
    assert avoided(tune) == [0, spared, spared]
    write_settings(ALONE + "short_listings = false")
    assert avoided(tune) == [0, 0, 0]


def test_other_skills_and_servers_are_shortened_after_twenty_sessions(config, tune):
    for count in range(1, 21):
        session = listing(plain(config), "plugin:unused", "the-projects-own")
        block = f"## docs\n{CLAUSE}, " + "x" * (2_000 + 270 + 1)
        session.attach(type="mcp_instructions_delta", addedNames=["docs"], addedBlocks=[block])
        session.context += len(block) // 4
        session.prompt("go").reply().save()
        if count == 19:
            assert avoided(tune) == [0, 0, 0]
    spared = 20 * (1_000 - NOTE + 500) * 1.25
    assert tune()["profiles"]["balanced"]["avoided"] == pytest.approx(spared, rel=0.002)


def test_a_listing_is_written_though_the_tools_are_read(config, tune):
    session = listing(plain(config), "init").prompt("go")
    session.cached = 2_000
    session.reply().save()
    assert avoided(tune) == [0, *[(1_000 - NOTE) * 1.25] * 2]


def test_an_older_host_is_taken_to_list_the_present_ones_skills(config, tune):
    write_settings(ALONE + "defer_tools = false")
    session = Session(config).prompt("go")
    session.context = 30_000
    session.reply().save()
    assert avoided(tune) == [0, *[(5_511 / 2.4 - NOTE) * 1.25] * 2]


def test_a_listing_that_was_shortened_is_restored_and_credited_once(config, tune):
    session = listing(plain(config), "init", rest=0).prompt("go")
    record(session, mechanism="listings", action="shortened", tokens=900)
    session.call("ToolSearch", "x" * 40_000)
    record(session, mechanism="listings", action="restored", overhead={"optimizer_tokens": 200})
    session.reply().compact(2_100).rows[-1]["compactMetadata"] = {"trigger": "manual"}
    record(session, mechanism="listings", action="shortened", tokens=900)
    session.prompt("go").reply().save()
    report = tune()
    assert report["baseline"] - report["billed"] == pytest.approx(900 * 2.6 - 200 * 1.25, abs=1)
    assert report["profiles"]["balanced"]["effective"] == pytest.approx(report["billed"], abs=1)
    assert report["profiles"]["lossless"]["avoided"] == 0


def skill(session, arguments, body="b" * 9_600 + " on {}"):
    session.call("Skill", skill="red", args=arguments)
    return session.prompt(body.format(arguments), isMeta=True, sourceToolUseID=session.call_id)


def test_a_skill_that_is_sent_again_becomes_a_pointer(config, tune):
    session = plain(config).prompt("x" * 40_000)
    skill(skill(session, "one"), "two")
    skill(session, "six", body="c" * 9_600 + " on {}").reply().save()
    # The pointer has 106 bytes. Two requests carry it.
    assert avoided(tune).expected == pytest.approx([(9_607 - 106) / 4 * 1.35] * 3, rel=0.01)
    write_settings(ALONE + "skill_pointer = false")
    assert avoided(tune) == [0, 0, 0]


def test_no_pointer_stands_for_a_skill_that_a_fold_took_away(config, tune):
    session = (
        skill(plain(config).prompt("go"), "one").call("Grep", "x" * 280_000).reply().prompt("go")
    )
    skill(session, "two").reply().save()

    def gain():
        write_settings(settings := ALONE.replace("compact = false", ""))
        with_pointer = tune()["profiles"]
        write_settings(settings + "skill_pointer = false")
        return [with_pointer[n]["avoided"] - p["avoided"] for n, p in tune()["profiles"].items()]

    lossless, balanced, _ = gain()
    assert lossless > 0 == balanced


@pytest.mark.parametrize(
    ("mechanism", "action", "expected"),
    [("skill_pointer", "pointed", [500, 500, 500]), ("thin_numbers", "thinned", [0, 0, 500])],
)
def test_what_was_cut_is_restored_and_credited_once(config, tune, mechanism, action, expected):
    session = plain(config).switch("claude-opus-5-6").prompt("go").call("Read", "1\ta\n\tb\n\tc")
    record(session, mechanism=mechanism, action=action, tokens=400)
    session.reply().save()
    report = tune()
    assert report["baseline"] - report["billed"] == pytest.approx(500, abs=1)
    assert avoided(tune) == expected


@pytest.mark.parametrize(
    ("model", "line", "spared"),
    [
        ("claude-opus-5-6", "{}\tx", 2_600),
        ("claude-opus-5-6", "{:6}→x", 2_600),
        ("claude-opus", "{}\tx", 0),
    ],
)
def test_lean_leaves_out_nine_line_numbers_in_ten(config, tune, model, line, spared):
    # Of 999 lines, 8 lose one digit, 81 two and 810 three.
    read = "\n".join(map(line.format, range(1, 1_000)))
    plain(config).switch(model).prompt("go").call("Read", read).reply().save()
    assert avoided(tune) == [0, 0, spared / 4 * 1.25]


def agent_of(session, kind, tools=AGENTS_TOOLS, model="claude-opus"):
    agent = session.subagent(model)
    if tools:
        agent.offer(tools)
    return agent.prompt("go", attributionAgent=kind)


@pytest.fixture
def parent(config):
    session = plain(config).prompt("go").reply()
    session.save()
    return session


@pytest.mark.parametrize(
    ("kind", "setting", "tokens"),
    [
        ("general-purpose", "", 2_000),
        ("general-purpose", "[agents]\ndefer_tools = false", 500),
        ("fork", "", 500),
    ],
)
def test_a_subagent_defers_its_own_tools_and_the_main_agents(parent, tune, kind, setting, tokens):
    write_settings(ALONE + setting)
    agent_of(parent, kind).call("Bash").reply().save()
    lossless = tune()["profiles"]["lossless"]
    assert lossless["avoided"] == lossless["avoided_in_subagents"] == round(tokens * 1.35)


def test_a_subagents_first_call_of_skill_takes_a_search(parent, tune):
    agent_of(parent, "general-purpose").call("Skill").reply().save()
    search = 3_000 * 0.1 + 80 * 5
    assert tune()["profiles"]["lossless"]["avoided"] == 2_000 * 1.35 - 500 * 1.25 - search


@pytest.mark.parametrize(
    ("kind", "size"), [("general-purpose", 11_699), ("Explore", 6_307), ("own", 0)]
)
def test_an_older_hosts_subagent_has_the_present_ones_tools(parent, tune, kind, size):
    agent = agent_of(parent, kind, tools=None)
    agent.context = 30_000
    agent.reply().save()
    assert tune()["profiles"]["lossless"]["avoided"] == round(size / 2.4 * 1.25)


def test_what_a_subagent_deferred_is_restored_though_its_transcript_shows_it(parent, tune):
    agent = agent_of(parent, "general-purpose", {"ToolSearch": 4_000, "Skill": 2_000})
    agent.context -= 500
    record(agent.reply(), "deferral", reason="subagent", tools={"Skill": 500})
    agent.save()
    report = tune()
    assert report["baseline"] - report["billed"] == 625
    assert report["profiles"]["lossless"]["effective"] == report["billed"]


def test_siblings_that_start_together_read_the_first_ones_cache(parent, tune):
    for kind, delay in (("a", 0), ("a", 1), ("a", 0), ("b", 0), ("a", 400)):
        parent.now += delay
        agent_of(parent, kind, {"Bash": 4_000}).reply().save()
    assert avoided(tune) == [2 * 2_000 * 1.15] * 3
    write_settings(ALONE + "[agents]\nstagger = false")
    assert avoided(tune) == [0, 0, 0]


def test_a_sibling_that_was_held_writes_with_no_plugin(parent, tune):
    agent_of(parent, "a", {"Bash": 4_000}).reply().save()
    held = agent_of(parent, "a", {"Bash": 4_000})
    held.cached = 2_000
    record(held.reply(), mechanism="stagger", action="held", tokens=2_000)
    held.save()
    report = tune()
    assert report["baseline"] - report["billed"] == 2_000 * 1.15
    assert report["profiles"]["lossless"]["effective"] == report["billed"]


@pytest.mark.parametrize(
    ("model", "effort", "host", "halved"),
    [
        ("claude-opus-5-6", "medium", {}, True),
        ("claude-opus-5-6", "low", {}, False),
        ("claude-opus-5-6", "medium", {"effortLevel": "medium"}, False),
        ("claude-opus-4-6", "", {}, False),
    ],
)
def test_low_effort_has_a_figure_of_its_own(config, tune, model, effort, host, halved):
    session = plain(config).switch(model).prompt("go")
    session.reply({"type": "thinking", "signature": "s"}, output=1_000).rows[-1]["effort"] = effort
    session.prompt("go").reply().save()
    (config / "settings.json").write_text(json.dumps(host))
    assert tune()["beyond_lean"]["if_thinking_halved"] == 500 * (5 + 1.25) * halved
    assert avoided(tune) == [0, 0, 0]


def test_a_cheaper_explore_has_a_figure_of_its_own(parent, tune, te):
    for kind, model in (
        ("Explore", "claude-opus"),
        ("Explore", "claude-sonnet"),
        ("Plan", "claude-opus"),
    ):
        agent_of(parent, kind, {"Bash": 4_000}, model).reply().save()
    for _ in range(50):
        parent.prompt("go").reply()
    parent.save()
    assert tune()["beyond_lean"]["on_a_cheaper_model"] == 2_000 * 1.25 + 500
    assert avoided(tune) == [0, 0, 0]
    shown = " ".join(te("tune").stdout.split())
    assert "Not in lean's figure: it moves ~3.0k of Explore's tokens to a cheaper model." in shown
    assert "Avoided in subagents (~9.0k): lossless 0.0%," in shown


def test_with_no_schemas_a_later_agent_shows_what_siblings_share(parent, tune):
    for delay, cached in ((0, 0), (1, 0), (60, 3_000)):
        parent.now += delay
        agent = agent_of(parent, "own", tools=None)
        agent.context, agent.cached = 5_000, cached
        agent.reply().save()
    assert avoided(tune) == [3_000 * 1.15] * 3


def test_an_exact_repeat_of_a_skill_is_left_to_the_host(config, tune):
    skill(skill(plain(config).prompt("go"), "one"), "one").reply().save()
    assert avoided(tune) == [0, 0, 0]
