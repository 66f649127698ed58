"""Pings on the real host, against a cache that expires by a clock which the test moves."""

import json
from contextlib import contextmanager
from itertools import pairwise

import pytest

from tests.support import subscription
from tests.support.governed import agent, echo, sent, task_of
from tests.support.hooks import actions, faults, ledger, write_settings
from tests.support.metered import metered_api
from tests.support.scripted_claude import say, tool
from tests.support.tools import ROOT
from tokeneconomizer.lab import driver
from tokeneconomizer.lab.session import clock, server

LARGE = "Go on. " * 12_000  # a prompt of 21,000 tokens


class Session:
    def __init__(self, host, moved, url, exchanges):
        self.host, self.clock, self.url, self.exchanges = host, moved, url, exchanges

    def play(self, prompts, env=None):
        command = [self.host.program, "--plugin-dir", str(ROOT), *self.clock.options]
        command += ["--allowedTools", "Bash,Agent"]
        environment = server.sealed_env(self.host.home, self.url) | self.host.env(env)
        ended = driver.converse(command, prompts, self.host.work, environment, timeout=120)
        assert ended.exit_code == 0, ended.stderr

    def pause(self, seconds, how="advance"):
        """The number of pings in it."""
        before = len(self.pings)
        getattr(self.clock, how)(seconds)
        return len(self.pings) - before

    @property
    def pings(self):
        return [each for each in self.exchanges if each.is_ping]

    @property
    def steps(self):
        return [e for e in self.exchanges if e.request.get("tools") and not e.is_ping]

    def is_warm(self):
        return is_warm(*self.steps[-2:])


def is_warm(earlier, later):
    cached = earlier.usage["cache_read_input_tokens"] + earlier.usage["cache_creation_input_tokens"]
    return later.usage["cache_read_input_tokens"] >= cached


@contextmanager
def session_in(host, model=lambda _: say("done"), headers=None):
    with clock.running() as moved, metered_api(model, clock=moved, headers=headers) as served:
        yield Session(host, moved, *served)


def test_a_pause_has_up_to_three_pings_which_change_nothing_and_are_booked_once(host, te):
    seen = []

    def prompts():
        yield "A small context."
        seen.append(session.pause(330))
        yield LARGE
        for pause in (260, 330, 1_000, 7_200):
            pings = session.pause(pause)
            yield "Go on."
            seen.append((pings, session.is_warm()))
        seen.append(session.pause(310, "jump"))
        yield "/tokeneconomizer pause"
        yield "Go on."
        seen.append(session.pause(330))
        yield "/tokeneconomizer resume"
        yield "Go on."
        seen.append(session.pause(330))  # the session ends after this ping

    with session_in(host) as session:
        session.play(prompts())
    assert seen == [0, (0, True), (1, True), (3, True), (3, False), 0, 0, 1]
    assert "te-ping" not in sent(session.steps[-1].request)
    assert not any("te-ping" in file.read_text() for file in host.config.rglob("*.jsonl"))
    total = json.loads(te("usage", "--json").stdout)["total"]
    names = {"input": "input", "cache_read": "cache_read_input", "output": "output"}
    for ours, theirs in (names | {"cache_write_5m": "cache_creation_input"}).items():
        assert total[ours] == sum(each.usage[f"{theirs}_tokens"] for each in session.exchanges)
    assert (total["requests"], faults()) == (len(session.exchanges), [])


def test_a_command_and_a_waiting_subagent_are_kept_warm_for_up_to_an_hour(host):
    main = iter([(1_500, echo()), (0, agent(f"sub\n{LARGE}")), (4_500, echo())])
    sub = iter([(1_500, echo())])

    def model(request):
        if request["max_tokens"] == 1:
            return say("OK")
        seconds, reply = next(sub if is_subs(request) else main, (0, say("done")))
        session.clock.during_next_tool(seconds)
        return reply

    def is_subs(request):
        return task_of(request, ["sub"]) == "sub"

    def prompts():
        yield LARGE
        session.pause(330)

    with session_in(host, model) as session:
        session.play(prompts(), {"TE_PROFILE": "lean"})  # whose effort is part of the cache
    own, subs = ([e for e in session.steps if is_subs(e.request) == sub] for sub in (False, True))
    assert [is_warm(*pair) for pair in pairwise(own)] == [True, True, False]
    assert is_warm(*subs)
    by_loop = [is_subs(each.request) for each in session.pings]
    assert (by_loop.count(True), by_loop.count(False)) == (5, 5 + 5 + 13 + 1)
    assert {each.request["output_config"]["effort"] for each in session.pings[:5]} == {"low"}
    assert max(each.usage["input_tokens"] for each in session.pings) < 50
    assert sum(r["source"] == "ping" and "agent" in r for r in ledger("usage")) == 5
    assert faults() == []


def test_in_a_terminal_a_dialog_is_kept_warm_and_a_server_or_a_rewind_is_not(host, monkeypatch):
    serving = tool("Bash", command="sleep 20", run_in_background=True)
    replies, seen = [tool("Bash", command="touch x"), say("first"), serving, say("second")], []

    def model(request):
        return say("OK") if request["max_tokens"] == 1 or not replies else replies.pop(0)

    (host.work / "CLAUDE.md").write_text(LARGE)
    args = ("--permission-mode", "default", "--allowedTools", "Bash(sleep *)")
    with session_in(host, model) as session:
        env = {"ANTHROPIC_BASE_URL": session.url}
        with host.terminal(env=env, args=(*args, *session.clock.options)) as terminal:

            def answered(reply):
                terminal.wait_for(f"● {reply}")
                terminal.let_turn_end()

            terminal.send("one")
            terminal.wait_for("Do you want")
            seen.append(session.pause(1_500))
            terminal.press("Enter")
            answered("first")
            seen.append(session.is_warm())
            terminal.send("two")
            answered("second")
            seen.append(session.pause(1_500))
            terminal.send("three")
            answered("OK")
            terminal.send("/rewind")
            terminal.press("Up", "Enter", "Enter")
            terminal.wait_until(lambda: "● OK" not in terminal.tmux("capture-pane", "-p"))
            seen.append(session.pause(330))
    assert (seen, faults()) == ([5, True, 3, 0], [])


def test_pings_stop_after_an_error_and_after_a_miss(host):
    tries, seen = [], []

    def model(request):
        if request["max_tokens"] == 1 and not seen:
            tries.append(request)
            return 400
        if request["max_tokens"] == 1:
            request["system"][-1]["text"] += " So that the meter finds no cache."
        return say("done")

    def prompts():
        for prompt in (LARGE, "Go on."):
            yield prompt
            seen.append(session.pause(1_000))

    with session_in(host, model) as session:
        session.play(prompts())
    assert (len(tries), seen, faults(), actions()[-1]) == (1, [0, 1], ["ping_failed"], "missed")


@pytest.mark.parametrize(
    ("env", "settings", "asked_for"),
    [
        ({"TE_DISABLE": "1"}, "", "5m"),
        ({}, "keep_warm = false", "5m"),
        ({}, 'lifetime = "1h"', "1h"),
        ({"CLAUDE_CODE_PROMPT_CACHE_TTL": "1h"}, 'lifetime = "5m"', "1h"),
    ],
)
def test_no_ping_is_sent(host, env, settings, asked_for):
    def prompts():
        yield LARGE
        assert session.pause(4_000) == 0

    write_settings(f"[cache]\n{settings}")
    with session_in(host) as session:
        session.play(prompts(), env)
    assert session.steps[0].request["system"][-1]["cache_control"].get("ttl", "5m") == asked_for
    assert ("lengthened" in actions(), faults()) == (settings == 'lifetime = "1h"', [])


def test_a_fold_goes_by_the_pinged_cache(host):
    seen = []

    def prompts():
        yield LARGE
        for growth, pause in ((LARGE * 2, 330), ("Go on.", 1_200)):
            yield growth
            pings = session.pause(pause)
            yield "Go on."
            seen.append((pings, [r["reason"] for r in ledger("compaction")]))

    with session_in(host) as session:
        session.play(prompts())
    assert seen == [(1, []), (3, ["cold_cache"])]


def on_a_subscription(host):
    found = []
    for lifetime, used in (("host", 0.1), ("5m", 0.1), ("5m", 0.95)):
        write_settings(f'[cache]\nlifetime = "{lifetime}"')
        headers = subscription.headers((used, 10_000), (0.1, 100_000))
        with session_in(host, headers=headers) as session:

            def prompts(session=session):
                yield LARGE
                session.pause(330)
                yield "Go on."

            session.play(prompts(), subscription.ENV)
        found.append([len(session.pings), session.is_warm()])
    return found


def test_a_subscriber_can_choose_five_minutes_with_pings_until_a_limit_is_near(host, sealed):
    assert subscription.offline(on_a_subscription, sealed) == [[0, True], [1, True], [0, False]]
    assert (actions("lifetime"), faults()) == (["shortened"] * 2, [])
