"""`te usage` against what the API reported to the real host."""

import shutil

import pytest

from tests.support import scripted_claude
from tests.support.hooks import faults, ledger, write_settings
from tests.support.scripted_claude import USAGE, say, tool
from tests.support.tools import ROOT
from tests.support.transcripts import report, totals

KEYS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens", "output_tokens")


def billed(requests):
    return tuple(USAGE[key] * requests for key in KEYS)


class Conversation:
    def __init__(self, host, plugin):
        self.host, self.plugin, self.requests = host, plugin, 0

    def run(self, prompt, *args, steps=()):
        args = ("--allowedTools", "Bash", *args)
        run = self.host.run(prompt, steps, plugin=self.plugin, args=args)
        self.requests += len(run.requests)
        return run.result["session_id"]

    def start_with_a_subagent(self):
        agent = tool("Agent", description="look", prompt="look around", run_in_background=False)
        steps = [agent, say("seen"), say("and now") + tool("Bash", command="true"), say("done")]
        return self.run("have a look", steps=steps)


def test_after_a_subagent_a_resume_a_compaction_and_a_fork(host, te):
    talk = Conversation(host, ROOT)
    session = talk.start_with_a_subagent()
    talk.run("go on with it", "--resume", session)
    assert totals(te) == billed(talk.requests) == billed(5)
    agents = {row["agent"]: row["requests"] for row in report(te, "--by", "agent")["rows"]}
    assert agents == {"main": 4, "subagents": 1}
    talk.run("/compact", "--resume", session)
    assert talk.requests > 5
    assert totals(te) == billed(talk.requests)
    fork = talk.run("try another way", "--resume", session, "--fork-session")
    assert fork != session
    assert totals(te) == billed(talk.requests)
    assert report(te)["sessions"] == {"active": 2, "partly": 0, "inactive": 0}
    assert (len(ledger("usage")), faults()) == (6, [])


@pytest.mark.parametrize("plugin", [ROOT, None], ids=["by hooks alone", "before the install"])
def test_a_family_of_forks(host, te, sealed, plugin):
    talk = Conversation(host, plugin)
    session = talk.start_with_a_subagent()
    talk.run("/compact", "--resume", session)
    fork = talk.run("try one way", "--resume", session, "--fork-session")
    talk.run("/compact", "--resume", fork)
    talk.run("try another way", "--resume", session, "--fork-session")
    talk.run("go on with it", "--resume", session)
    if plugin is None:
        assert report(te)["sessions"]["inactive"] == 3
    shutil.rmtree(host.config / "projects")
    assert totals(te) == billed(talk.requests)
    shutil.rmtree(sealed / "te" / "state")
    assert totals(te) == billed(talk.requests)


def test_a_gateway_that_repeats_one_message_id(host, te, monkeypatch):
    def same_id(model, blocks, events=scripted_claude._events):
        for event in events(model, blocks):
            event.get("message", {}).update(id="msg_same")
            yield event

    monkeypatch.setattr(scripted_claude, "_events", same_id)
    talk = Conversation(host, ROOT)
    talk.run("go on with it", "--resume", talk.start_with_a_subagent(), "--fork-session")
    assert totals(te) == billed(talk.requests)
    assert report(te)["total"]["requests"] == talk.requests


def test_a_terminal_session_with_an_aside_a_clear_a_branch_and_a_budget(host, te):
    write_settings("[budget]\ndaily_tokens = 10")
    answers = ("first answer", "an aside", "last answer", "short answer")
    with host.terminal([say(answer) for answer in answers]) as terminal:
        terminal.send("explain this repo")
        terminal.wait_for("over your daily budget of 10")
        terminal.send("/btw what else")
        terminal.wait_for("an aside")
        terminal.tmux("send-keys", "Escape")
        terminal.wait_until(lambda: "an aside" not in terminal.screen())
        terminal.send("/clear")
        terminal.wait_until(lambda: len(ledger("session")) == 2)
        terminal.send("explain it again")
        terminal.wait_for("last answer")
        terminal.send("/branch")
        terminal.wait_until(lambda: len(ledger("session")) == 3)
        terminal.send("and in short")
        terminal.wait_for("short answer")
        terminal.send("/exit")
        terminal.wait_until(lambda: len(ledger("cost_state")) == 3)
    shutil.rmtree(host.config / "projects")
    assert totals(te) == billed(len(terminal._all_requests))  # titles and the aside included
    assert report(te)["total"]["requests"] == 3 < len(terminal._all_requests)
    assert "daily budget" not in str(terminal.requests)


def test_weighted_tokens_are_in_proportion_to_the_hosts_own_cost(host, te, monkeypatch):
    def cost(model, **usage):
        usage = {"input_tokens": 1000, "cache_read_input_tokens": 40_000} | usage
        monkeypatch.setattr(scripted_claude, "USAGE", USAGE | usage)
        run = host.run("hello", [say("hi")], plugin=None, args=("--model", f"claude-{model}"))
        return run.result["session_id"], run.result["total_cost_usd"]

    usd = dict(
        [
            cost("opus-5-6", cache_read_input_tokens=0),
            cost("opus-5-6", speed="fast", inference_geo="us"),
            cost("mythos-5-1"),
            cost("haiku-4-5"),
            cost("haiku-5-5", cache_read_input_tokens=120_000),
        ]
    )
    found = report(te, "--by", "session")
    ratios = [usd[row["session"]] / row["weighted"] for row in found["rows"]]
    assert ratios == pytest.approx([ratios[0]] * 5, rel=1e-4)
    assert found["hosts_estimate"]["usd"] == pytest.approx(sum(usd.values()), abs=1e-5)


def test_a_session_that_is_not_saved_is_unknown(host, te):
    host.run("explain this repo", [say("hi")], args=("--no-session-persistence",))
    assert report(te)["total"]["effective"] is None
