"""The first questions: which session, which prompt, why the cache broke, and what is unknown."""

import json
import re
from itertools import product
from pathlib import Path

import pytest

from tests.cost.conftest import TOOLS
from tests.cost.test_receipt import record
from tests.cost.test_tune import work
from tests.support.history import START, Session
from tests.support.transcripts import compaction, cost_state, report, response, write
from tokeneconomizer.base.text import rounded
from tokeneconomizer.report.projects import without_home


@pytest.fixture
def config(sealed):
    return sealed / "home" / ".claude"


@pytest.fixture
def said(te):
    return lambda *words: " ".join(te(*words).stdout.split())


@pytest.fixture
def data(te):
    return lambda *words: json.loads(te(*words, "--json").stdout)


def begun(config, prompt="go", **options):
    return Session(config, **options).offer(TOOLS).prompt(prompt)


def test_a_session_is_known_by_its_title_which_is_never_stored(config, sealed, te, said):
    named, titled, plain = (
        begun(config, "Implement the following plan:\n\n# mend the\n  cart").reply()
        for _ in range(3)
    )
    named.rows.append({"type": "custom-title", "customTitle": "My zebra"})
    for session in (named, titled):
        session.call("Grep", "x" * 300_000)
        session.rows += [{"type": "ai-title", "aiTitle": f"Okapi {n}"} for n in (1, 2)]
    plain.rows.insert(0, plain.rows[1] | {"message": {"role": "user", "content": "never sent"}})
    paths = [session.save() for session in (named, titled, plain)]
    rows = {row["session"]: row for row in report(te, "--by", "session")["rows"]}
    titles = [rows[each.id]["title"] for each in (named, titled, plain)]
    assert titles == ["My zebra", "Okapi 2", "mend the cart"]
    assert f"{named.id[:8]} 2026-05-28 shop My zebra" in said("usage", "--by", "session")
    assert "My zebra" in said("audit") and "My zebra" in said("session", named.id[:8])
    te("report")
    stored = b"".join(f.read_bytes() for f in (sealed / "te").rglob("*") if f.is_file())
    assert not re.search(b"zebra|Okapi|mend the", stored)
    paths[0].unlink()
    assert "zebra" not in said("usage", "--by", "session")


def test_each_printed_id_can_be_pasted(config, te, data):
    ids = [f"abc10000-0000-4000-8000-00000000000{n}" for n in range(2)]
    for number, name in enumerate([*ids, ids[0].replace("abc", "def")]):
        session = Session(config, start=START + 86_400 * number)
        session.id = name
        session.offer(TOOLS).prompt().reply().save()
    shown = te("usage", "--by", "session", "--since", "2026-05-29").stdout
    printed = re.findall(r"^((?:abc|def)\S+) ", shown, re.MULTILINE)
    assert [data("session", each)["session"][:3] for each in sorted(printed)] == ["abc", "def"]


def test_a_long_ranking_shows_its_top_unless_all_is_asked_for(config, said):
    for _ in range(25):
        begun(config).reply().save()
    assert "5 more" in said("usage", "--by", "session")
    assert said("usage", "--by", "session", "--all").count("2026-05-28") == 25


def test_project_narrows_every_report(config, sealed, te, data):
    repo = sealed / "work"
    (repo / ".git").mkdir(), (repo / "src").mkdir()
    own = [begun(config, project=str(each)).reply() for each in (repo, repo / "src")]
    other = begun(config, project="/a/o'shop", start=START + 900).reply()
    for session in (*own, other, begun(config, project="/b/o'shop").reply()):
        record(
            session, "prompt", outcome="DIRECT SKIP", reason="mode_soft", project=session.project
        )
        session.save()
    each = 5_000 * 1.25 + 500
    for name in ("WORK", ".", "./src", str(repo)):
        assert data("usage", "--project", name)["total"]["effective"] == 2 * each
    assert (
        data("audit", "--project", ".")["total"]
        == data("tune", "--project", ".")["billed"]
        == 2 * each
    )
    assert (
        data("usage", "--project", ".")["prompts"]["n"]
        == data("routing", "--project", ".")["prompts"]
        == 2
    )
    assert data("session", "--project", ".")["session"] in {session.id for session in own}
    assert "13,500 effective" in te("report", "--project", ".", "--out", "-").stdout
    for name in ("a/o'shop", "/a/o'shop/src"):
        assert data("audit", "--project", name)["total"] == each
    assert " a/o'shop " in te("usage", "--by", "session").stdout
    assert "one of a/o'shop, b/o'shop" in te("usage", "--project", "o'shop", status=1).stderr
    for unknown in ("src", "", "/nowhere"):
        assert "te usage --by project" in te("usage", "--project", unknown, status=1).stderr


def test_the_prompts_and_the_parts_of_a_session_each_add_up(config, data, said):
    session = begun(config, "first ask").call("Agent")
    late = session.subagent("claude-opus").offer(TOOLS).reply()
    session.reply().idle(400).prompt("").prompt("second " * 40).reply()
    late.idle(600).reply().save()
    session.rows += late.rows  # so that the totals have them
    session.totals(output=40)
    session.rows = [row for row in session.rows if not row.get("isSidechain")]
    session.save()
    found = data("session")
    first, second = found["prompts"]
    agent = 2 * 500 + 1.25 * (5_000 + 5_100) + 16 * 5  # with two of the five placeholders
    assert (first["words"], first["agents"], first["in_agents"]) == ("first ask", 1, agent)
    assert first["effective"] == pytest.approx(agent + 1_000 + 5_002 * 1.35 + 100 * 1.25)
    assert (second["words"][:13], second["agents"], second["cache_misses"]) == (
        "second second",
        0,
        1,
    )
    assert len(second["words"]) <= 120 and found["besides_prompts"]["effective"] == 24 * 5
    for parts, key in (
        ([first, second, found["besides_prompts"]], "effective"),
        (found["parts"], "tokens"),
    ):
        assert sum(each[key] for each in parts) == pytest.approx(found["effective"])
    assert f"1 first ask 4 1 {first['effective']:,.0f}" in said("session")


@pytest.mark.parametrize(
    ("reason", "pause", "cause"),
    [
        ("tools_changed", 0, "after the tools changed"),
        ("system_changed", 0, "after the system prompt changed"),
        ("messages_changed", 0, "after earlier messages changed"),
        ("previous_message_not_found", 400, "after an idle gap"),
        ("unavailable", 0, "after a ToolSearch"),
    ],
)
def test_a_miss_has_the_reason_that_the_api_gave(config, data, reason, pause, cause):
    session = begun(config).call("ToolSearch").idle(pause)
    session.cached = 0
    session.reply().rows[-1]["message"]["diagnostics"] = {"cache_miss_reason": {"type": reason}}
    session.save()
    assert data("session")["context"][1]["cache_miss"] == cause


def test_before_the_plugin_the_first_line_is_the_forecast_that_all_reports_share(
    config, said, data
):
    work(begun(config).switch("claude-fable-5"), 15).save()
    short = work(begun(config).switch("claude-haiku-4-5"), 2)
    short.save()
    tune = data("tune")
    avoided, share = (tune["profiles"]["balanced"][k] for k in ("avoided", "avoided_share"))
    assert share["rate"] > avoided / tune["baseline"]  # what it avoids is on the dearer model
    figures = f"{avoided / 1e6:.1f}M", f"{share['rate']:.1%} of the cost with no plugin"
    assert said("usage").startswith(f"The plugin would have avoided about {figures[0]} ")
    for command in (["usage"], ["tune"], ["audit"], ["report", "--out", "-"]):
        shown = said(*command)
        assert all(each in shown for each in figures) and "avoided none" not in shown
    record(running := work(begun(config), 5), "session")
    running.save()
    assert "would have avoided about" not in said("usage")


def test_a_session_that_left_no_transcript_is_unknown_and_not_zero(config, te, said, data):
    lost = Session(config)
    record(lost, "prompt", outcome="DIRECT SKIP", reason="mode_soft", project="/shop")
    assert data("usage")["total"]["effective"] is data("audit")["total"] is None
    assert (data("session")["session"], data("session")["effective"]) == (lost.id, None)
    assert all("an unknown number" in said(name) for name in ("usage", "audit", "session"))
    assert data("usage", "--project", "shop")["left_out"]["sessions_without_transcript"] == 1
    write([response()])
    rows = report(te, "--by", "session")["rows"]
    assert [(row["effective"], row["share"]) for row in rows] == [(48.5, 1), (None, None)]
    assert "You used ≥48 " in said("usage")
    lost.prompt().save()  # so Claude never replied
    assert report(te)["total"]["lower_bound"] is False


def test_subagents_whose_files_are_missing_are_unknown(config, said, data):
    session = begun(config).call("Agent").call("Task").call("Agent", failed=True).reply()
    session.save()
    assert "Subagents unknown" in said("audit") and "What 2 subagents used is unknown" in said(
        "session"
    )
    assert data("session")["prompts"][0]["agents"] == 2
    assert "2 subagents with no transcript unknown" in said("usage", "--by", "agent")
    session.subagent().offer(TOOLS).reply().save()
    assert data("audit")["subagents_without_transcript"] == 1


def test_a_subagents_unlogged_output_is_its_own(te, data, said):
    write([response(1, stop=None), response(2, stop=None)], agent="a1")
    totals = cost_state(3)
    # A summary takes 6,000, and each of the three placeholders stands for 500.
    totals["modelUsage"]["opus"]["outputTokens"] += 7_500
    write([response(0, stop=None), compaction(3), totals])
    rows = report(te, "--by", "agent")["rows"]
    assert {row["agent"]: row["output"] for row in rows} == {"main": 6_505, "subagents": 1_010}
    audit = data("audit")
    assert audit["subagents_by_type"]["tokens"] == 2 * 48.5 + 5_000
    assert audit["subagents_by_type"]["in_no_transcript"] == 0
    assert "≥" not in said("usage")  # the totals made up for the placeholders


@pytest.mark.parametrize(("placeholders", "is_marked"), [(1, False), (3, True)])
def test_a_lower_bound_is_marked_where_it_matters(te, placeholders, is_marked):
    write([response(n, stop="end_turn" * (n >= placeholders)) for n in range(200)])
    assert report(te)["total"]["lower_bound"]
    assert ("≥" in te("usage", "--by", "day").stdout) == is_marked


def test_nothing_is_said_of_routing_to_someone_who_never_routed(config, te, said):
    record(session := begun(config).reply(), "prompt", outcome="DIRECT SKIP", reason="mode_soft")
    session.save()
    assert not re.search("rout|judge|DIRECT|local", said("usage"))
    te("config", "set", "routing.mode", "hard")
    assert "DIRECT SKIP 1 mode_soft 1" in said("usage")


@pytest.mark.parametrize("home", ["/home/jo", "/Users/jo", "C:\\Users\\jo", None])
def test_the_page_names_no_home_folder_and_labels_its_axes(config, te, home):
    home = home or str(Path.home())
    dashed = re.sub(r"\W|_", "-", home)
    memory = {f"{home}/CLAUDE.md": 900, f"{home}/.claude/projects/{dashed}-shop/MEMORY.md": 900}
    session = Session(config, project=home).offer(TOOLS, memory=memory)
    for _ in range(2):
        session.prompt().call("Read", "x" * 4_000, file_path=f"{home}/a.txt")
    session.branch = f"{home}/branch"
    session.reply().save()
    page = te("report", "--out", "-").stdout
    assert "~/CLAUDE.md" in page and "~/a.txt" in page
    assert not re.search(rf"\bjo\b|{re.escape(home)}|{dashed}", page)
    assert re.findall("<em>(.*?)</em>", page) == [
        "Effective tokens",
        "Day",
        "Context, tokens",
        "Requests",
    ]


def test_a_folder_that_is_only_named_like_a_home_stays():
    assert (
        without_home("src/Users/List.tsx /app/home/page /rooted")
        == "src/Users/List.tsx /app/home/page /rooted"
    )


def test_estimates_have_two_or_three_digits():
    figures = (-0.2, 950, 12_345, -730_400, 999_700, 24_700_000, 1_162_953_354)
    assert [*map(rounded, figures)] == ["0", "950", "12.3k", "-730k", "1.0M", "24.7M", "1,160M"]


def test_each_project_has_its_own_part_of_a_session_that_was_in_both(config, data):
    session = begun(config).reply()
    session.project = "/elsewhere"
    session.reply(output=700).project = "/home/dev/shop"
    session.save()
    audits = (data("audit", "--project", name)["parts"] for name in ("shop", "elsewhere"))
    written = [next(p["tokens"] for p in parts if p["part"] == "output") for parts in audits]
    assert written == [500, 3_500]


def test_a_forecasts_share_is_of_the_cost_with_no_plugin(config, data):
    session = work(begun(config), 6)
    record(session, "session")
    work(session.fold(20_000), 3).save()
    tune = data("tune")
    balanced = tune["profiles"]["balanced"]
    assert tune["baseline"] > 1.05 * tune["billed"]
    assert balanced["avoided_share"]["rate"] == pytest.approx(
        balanced["avoided"] / tune["baseline"], abs=1e-5
    )


def test_an_audit_with_much_to_say_still_fits_fifty_lines(config, te):
    for family, number in product(("fable", "opus", "sonnet", "haiku"), range(9)):
        session = begun(config, "a long title " * 9).switch(f"claude-{family}-5-{number}")
        session.reply({"type": "thinking", "thinking": "hm"}, output=9_000).call("Agent")
        work(session.idle(400), 1, steps=2, tokens=30_000).rows[-1]["effort"] = "high"
        path = session.save()
    te("usage", "--json"), path.unlink()
    lines = te("audit").stdout.splitlines()
    assert 40 < len(lines) <= 50 and max(map(len, lines)) <= 80
