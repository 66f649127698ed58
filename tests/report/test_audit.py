import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import make_transcripts
from tests.support.history import Session, passing_tests
from tests.support.make_transcripts import counts
from tokeneconomizer.cli import reading
from tokeneconomizer.ledger import append

TOOLS = {"Bash": 4_000, "Workflow": 8_000, "mcp__wiki__page": 3_000, "mcp__wiki__list": 1_000}
FAILURE = "FAILED test_cart.py::test_total at 0x7f{0}a3b2\n1 failed in 0.{0}s"


@pytest.fixture
def config(sealed):
    return sealed / "home" / ".claude"


@pytest.fixture
def session(config):
    """With a prefix of 5,000 tokens."""
    return Session(config).offer(TOOLS).prompt("")


@pytest.fixture
def audit(te):
    """The audit as JSON, with its parts by name. Checks that it adds up to `te usage`."""

    def run(*options):
        report = json.loads(te("audit", "--json", *options).stdout)
        usage = json.loads(te("usage", "--json", *options).stdout)
        parts = [*report["parts"], report["remainder"]]
        assert report["total"] == usage["total"]["effective"]
        assert round(sum(part["tokens"] for part in parts), 2) == (report["total"] or 0)
        for part in parts:
            lines = [line["tokens"] for line in part["lines"]]
            assert min([part["tokens"], *lines]) >= 0
            assert not lines or sum(lines) == part["tokens"]
            assert all(each["action"] for each in (part, *part["lines"]))
        agents = report["subagents_by_type"]
        split = [each[name] for each in agents["types"] for name in ("start", "results", "output")]
        whole = next(part["tokens"] for part in parts if part["part"] == "subagents")
        assert sum(split) + agents["in_no_transcript"] == agents["tokens"] == whole
        assert sum(part["weighted"] for part in parts) == pytest.approx(
            report["weighted"] or 0, abs=1
        )
        ranked = [part["weighted"] for part in report["parts"]]
        assert ranked == sorted(ranked, reverse=True)
        return report | {part["part"]: part for part in parts}

    return run


def tokens(part):
    return {line["name"]: line["tokens"] for line in part["lines"]}


def times(part):
    return {line["name"]: line["count"] for line in part["lines"]}


def test_the_prefix_is_written_once_and_read_by_every_later_request(config, audit):
    session = Session(config).offer(TOOLS, {"deploy": 400}, {"/repo/CLAUDE.md": 2_000})
    session.prompt("").call("Bash").reply().reply().save()
    prefix = audit()["fixed_prefix"]
    sizes = {"Bash": 4_000, "Workflow": 8_000, "wiki": 4_000, "system prompt": 4_000}
    sizes |= {"deploy": 400, "/repo/CLAUDE.md": 2_000}
    expected = {name: size / 4 * (1.25 + 0.1 + 0.1) for name, size in sizes.items()}
    assert tokens(prefix) == pytest.approx(expected, abs=1)
    assert prefix["estimate"]
    lines = {line["name"]: line for line in prefix["lines"]}
    assert lines["wiki"]["kind"] == "mcp_server"


def test_output_is_weighted_by_the_requests_that_carried_it_until_compaction(session, audit):
    session.run("git log", "e" * 4_000)
    for _ in range(10):
        session.reply()
    session.call("Grep", "l" * 4_000).reply().compact(6_000).reply().reply().save()
    report = audit()
    expected = {"git log": 1_000 * (1.25 + 11 * 0.1), "Grep": 1_000 * 1.25}
    assert tokens(report["tool_output"]) == pytest.approx(expected, abs=1)
    carried = {output["name"]: output["later_requests"] for output in report["largest_unfiltered"]}
    assert carried == {"git log": 12, "Grep": 1}
    assert report["cache_rewrites"]["tokens"] == 0


def test_rewrites_are_named_by_cause_and_not_booked_to_what_was_rewritten(session, audit):
    session.reply().idle(200).reply().idle(400).reply().switch("claude-sonnet").reply().save()
    report = audit()
    assert tokens(report["cache_rewrites"]) == {
        "after an idle gap": 5_100 * 1.25,
        "after a model switch": 5_200 * 1.25,
    }
    assert report["fixed_prefix"]["tokens"] == 5_000 * (1.25 + 0.1)


def test_a_gap_within_a_one_hour_cache_is_not_blamed(session, audit):
    session.reply().rows[-1]["message"]["usage"] = counts(0, 0, 5_000, 100, long_ttl=True)
    session.idle(1_000).reply().save()
    assert list(tokens(audit()["cache_rewrites"])) == ["for no logged reason"]


def test_the_hold_is_worth_only_typed_prompts_on_a_large_context(session, audit, te):
    te("install")
    session.reply().idle(400).prompt().call("Read", "x" * 480_000).reply()
    large = session.cached
    session.idle(400).prompt().reply()
    session.idle(400).prompt("<task-notification>done</task-notification>").reply()
    session.idle(400).prompt(entrypoint="sdk-cli").run("make", "ok").idle(400).reply().save()
    report = audit()
    hold = report["cold_cache_hold"]
    assert times(report["cache_rewrites"]) == {"after an idle gap": 5}
    assert (hold["prompts"], hold["rewritten"]) == (1, round(large * 1.25))
    assert hold["avoidable"] == round((large - 5_000 - 500) * 1.25)
    assert "\n  te config set cold_cache.hold true\n" in te("audit").stdout
    te("config", "set", "cold_cache.min_tokens", "1000")
    assert audit()["cold_cache_hold"]["prompts"] == 2
    te("config", "set", "cold_cache.hold", "true")
    assert "cold_cache.hold true" not in te("audit").stdout


def test_a_read_is_repeated_only_while_the_context_holds_the_same_text(session, audit):
    for text in ("a" * 4_000, "a" * 4_000, "b" * 4_000):
        session.call("Read", text, file_path="/repo/cart.py")
    session.reply().compact(6_000).call("Read", "a" * 4_000, file_path="/repo/cart.py")
    session.run("cat x", "c" * 400).run("cat x", "c" * 400).reply().save()
    report = audit()
    assert times(report["repeated_reads"]) == {"/repo/cart.py": 1, "cat": 1}
    assert tokens(report["repeated_reads"])["/repo/cart.py"] == pytest.approx(1_350, abs=1)
    assert times(report["tool_output"]) == {"Read": 3, "cat": 1}


def test_a_loop_costs_its_repeats_whole(session, audit):
    for number in range(4):
        session.run("pytest", FAILURE.format(number), 1)
    session.reply().save()
    report = audit()
    assert times(report["failure_loops"]) == {"pytest": 3}
    assert times(report["tool_output"]) == {"pytest": 1}
    assert report["failure_loops"]["tokens"] > 3 * (5_000 * 0.1 + 100 * 5)
    assert report["output"]["tokens"] == 2 * 100 * 5


def test_a_loops_requests_count_among_those_that_sent_an_output(session, audit):
    session.call("Read", "x" * 4_000)
    for number in range(4):
        session.run("pytest", FAILURE.format(number), 1)
    session.reply().save()
    report = audit()
    assert report["largest_unfiltered"][0]["later_requests"] == 5
    assert set(times(report["fixed_prefix"]).values()) == {6}


@pytest.mark.parametrize("between", ["edit", "prompt", "sleep", "progress"])
def test_a_healthy_rerun_is_no_loop(session, audit, between):
    for number in range(4):
        session.run("pytest", f"{number} failed" if between == "progress" else "1 failed", 1)
        if between == "edit":
            session.call("Edit", file_path="a.py", old_string="x", new_string=str(number))
        elif between == "prompt":
            session.reply().prompt("again")
        elif between == "sleep":
            session.run("sleep 5", "")
    session.reply().save()
    assert audit()["failure_loops"]["tokens"] == 0


def test_a_subagent_is_counted_whole_and_once_and_its_output_is_listed(session, audit):
    session.reply().save()
    session.subagent().offer(TOOLS).prompt("").call("Read", "x" * 4_000).reply().save()
    report = audit()
    assert tokens(report["subagents"]) == {"claude-haiku": 6_100 * 1.25 + 500 + 200 * 5}
    assert not report["subagents"]["estimate"]
    assert report["fixed_prefix"]["tokens"] == 5_000 * 1.25
    assert report["tool_output"]["tokens"] == 0
    assert [output["bytes"] for output in report["largest_unfiltered"]] == [4_000]


def searching(session, kind):
    """Its start is 5,200 tokens, its result 1,000, and each of its replies 100."""
    agent = session.subagent(kind=kind).offer(TOOLS).prompt("t" * 800)
    return agent.call("Read", "x" * 4_000).reply()


def test_subagents_are_split_by_type_and_into_start_results_and_output(session, audit, te):
    session.reply().save()
    for kind in ("Explore", "Explore", ""):
        searching(session, kind).reply().save()
    explore, unknown = audit()["subagents_by_type"]["types"]
    one = {"start": 5_200 * 1.45, "results": 1_000 * 1.35, "output": 300 * 5 + 100 * (1.35 + 1.25)}
    one["tokens"] = sum(one.values())
    assert unknown == one | {"type": None, "agents": 1, "median_first_request": 5_200}
    assert {name: explore[name] / 2 for name in one} == one and explore["type"] == "Explore"
    rows = [line.split() for line in te("audit", "--all").stdout.splitlines()]
    assert ["Explore", "2", "~15.1k", "~2.7k", "~3.5k", "21.3k"] in rows
    assert ["All", "3", "~22.6k", "~4.0k", "~5.3k", "31.9k"] in rows
    assert '<td class="figure">~15.1k</td>' in te("report", "--out", "-").stdout


def test_a_subagents_rewrite_stays_with_what_was_rewritten(session, audit):
    searching(session, "Plan").idle(400).reply().save()
    [plan] = audit()["subagents_by_type"]["types"]
    assert (plan["start"], plan["results"]) == (5_200 * 2.6, 1_000 * 2.5)


def test_a_subagent_whose_transcript_is_gone_is_not_split(session, audit, te):
    path = searching(session, "Plan").save()
    whole = audit()["subagents"]["tokens"]
    path.unlink()
    agents = audit()["subagents_by_type"]
    assert (agents["types"], agents["in_no_transcript"]) == ([], whole)
    shown = " ".join(te("audit", "--all").stdout.split())
    assert f"in no transcript{' unknown' * 4} {whole / 1000:.1f}k" in shown


@pytest.mark.parametrize("plugin", ["tokeneconomizer", "tokeneconomizer-mod"])
def test_a_recall_is_no_tool_output_under_either_name(session, audit, plugin):
    session.call(f"mcp__{plugin}__recall", "r" * 4_000, id="a1").reply().save()
    report = audit()
    assert (tokens(report["compactions"]), report["tool_output"]["tokens"]) == (
        {"recalls": 1_250},
        0,
    )


def test_a_fork_carries_its_parents_output_without_counting_it_again(session, audit):
    session.run("pytest -v", passing_tests(100)).reply().save()
    before = audit()
    session.fork().prompt().reply().idle(1).save()
    after = audit()
    assert after["compression"]["avoidable_bytes"] == before["compression"]["avoidable_bytes"] > 0
    assert times(after["tool_output"]) == {"pytest": 1}
    growth = after["tool_output"]["tokens"] - before["tool_output"]["tokens"]
    assert growth == pytest.approx(len(passing_tests(100)) / 4 * 0.1, abs=1)


def test_a_period_is_charged_for_carrying_earlier_output(session, audit):
    session.call("Grep", "x" * 4_000).reply()
    session.now += 86_400
    session.reply().save()
    report = audit("--since", "2026-05-29")
    assert (tokens(report["tool_output"]), report["largest_unfiltered"]) == ({"Grep": 100}, [])
    assert tokens(audit("--until", "2026-05-28")["tool_output"]) == {"Grep": 1_250}


def test_compression_is_replayed_on_what_was_not_compressed_already(session, audit, te):
    output = passing_tests(200)
    session.run("pytest -v", output).run("pytest -v", output)
    fields = {"session": session.id, "tool_use_id": session.call_id, "intercepted": True}
    append.append([append.new_record("tool_output", tool="Bash", **fields)])
    session.run("pytest -v", output + "\n[Left out: passes. Original: /x/te-000000.txt]")
    session.run(
        "./report.sh --token hunter2", "".join(map(chr, range(0x400, 0x500)))
    ).reply().save()
    short = te("compress", "--command", "pytest -v", "--exit-code", "0", stdin=output).stdout
    report = audit()
    assert report["compression"]["avoidable_bytes"] == len(output) - len(short.rstrip())
    assert report["compression"]["reasons"]["already_compressed"] == 2
    largest = [(each["name"], each["bytes"]) for each in report["largest_unfiltered"]]
    assert largest == [("pytest", len(output)), ("other", 512)]
    assert "hunter2" not in json.dumps(report)


def test_a_web_page_from_an_mcp_tool_is_replayed_too(session, audit):
    article = "<h1>Tides</h1>" + "<p>The tide rises and falls twice a day on most coasts.</p>" * 20
    page = f"<!doctype html><html><style>{'p {margin: 0}' * 900}</style><body><main>{article}"
    session.call("mcp__web__fetch", page, url="https://example.org/tides").reply().save()
    assert audit()["compression"]["avoidable_bytes_by_family"]["mcp__web__fetch"] > 10_000


def test_deleted_transcripts_leave_the_total_and_say_what_is_unknown(session, audit, te):
    path = session.call("Grep", "x" * 4_000).reply().idle(400).reply().save()
    before = audit()
    path.unlink()
    after = audit()
    for kept in ("total", "cache_rewrites", "output"):
        assert after[kept] == before[kept]
    assert after["requests_without_transcript"] == 3
    assert after["tool_output"]["unknown"] and not before["tool_output"]["unknown"]
    assert after["compression"]["avoidable_bytes"] is None
    shown = te("audit").stdout
    assert ["Tool", "output", "unknown"] in [line.split() for line in shown.splitlines()]


def test_overhead_and_the_users_weights_are_in_the_total(session, audit, te):
    session.reply().save()
    overhead = {"router_tokens": 70, "optimizer_tokens": 9}
    append.append([append.new_record("guard", session=session.id, overhead=overhead)])
    te("config", "set", "weights.output", "3")
    report = audit()
    assert (report["plugin_overhead"]["tokens"], report["output"]["tokens"]) == (70, 300)


def test_it_adds_up_on_transcripts_with_every_trap_and_no_schemas(config, audit, te):
    subprocess.run(
        [sys.executable, make_transcripts.__file__, config, "--megabytes", "9"], check=True
    )
    report = audit()
    assert list(tokens(report["fixed_prefix"])) == ["not itemised"]
    assert report["requests_without_transcript"] == 0
    assert all(report[name]["tokens"] for name in ("tool_output", "subagents", "side_requests"))
    audit("--since", "2026-12-05", "--until", "2026-12-15", "--tz", "Asia/Kolkata")
    shown = te("audit").stdout
    assert max(map(len, shown.splitlines())) <= 80
    assert len(shown.splitlines()) <= 50 < len(te("audit", "--top", "5").stdout.splitlines())
    ranking = shown.split("\n\n")[1].split("\nTotal")[0]
    assert sum(map(float, re.findall(r"(\d+\.\d)%", ranking))) == pytest.approx(100, abs=0.5)


def test_in_a_hook_it_stops_at_the_deadline_and_says_so(session, audit, te, monkeypatch):
    session.call("Grep", "x" * 4_000).reply().save()
    assert not audit()["partial"]
    monkeypatch.setenv("TE_IN_HOOK", "1")
    monkeypatch.setattr(reading, "SECONDS_IN_HOOK", 0)
    report = audit()
    assert report["partial"] and report["requests_without_transcript"] == 2
    assert te("audit").stdout.startswith("Audit, all history (UTC): PARTIAL")
    assert "PARTIAL" in te("report").stderr


def test_with_no_history_it_says_so(te, audit):
    assert audit()["total"] == 0
    assert "No usage in this period." in te("audit").stdout


ODD = st.sampled_from([None, 7, -1, "", "\ud800\x1b[2J", [], [None, 3], {}, {"type": []}, True])
USAGE = st.builds(counts, *[st.sampled_from([0, 3, 700, 90_000])] * 4, st.booleans())


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from _places(value[key])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(st.data())
def test_any_usage_and_any_odd_field_still_add_up(config, audit, te, data):
    for folder in (config / "projects", Path(os.environ["TE_HOME"])):
        shutil.rmtree(folder, ignore_errors=True)
    session = Session(config).offer(TOOLS, {"a": 40}, {"CLAUDE.md": 40}).prompt()
    session.attach(type="mcp_instructions_delta", addedNames=["wiki"], addedBlocks=["## wiki"])
    for _ in range(3):
        session.call("Read", "x" * 900, file_path="a").run("make", "no", 2)
    session.idle(900).prompt().call("Skill", skill="a").compact(9).switch("other").reply()
    for row in session.rows:
        if row["type"] == "assistant":
            row["message"]["usage"] = data.draw(USAGE)
    places = [place for row in session.rows for place in _places(row)]
    for number in data.draw(st.lists(st.integers(0, len(places) - 1), min_size=10, max_size=40)):
        holder, key = places[number]
        holder[key] = data.draw(ODD)
    session.save()
    audit()
    for shown in (te("audit"), te("report", "--out", "-"), te("trim", "--min-sessions", "1")):
        assert "\x1b" not in shown.stdout
