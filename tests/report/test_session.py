import json

import pytest

from tests.cost.conftest import RECALL, TOOLS
from tests.cost.test_receipt import record
from tests.hook.test_slash_command import answer
from tests.support.history import START, Session
from tokeneconomizer.cost import history
from tokeneconomizer.report.document import Levels


@pytest.fixture
def config(sealed):
    return sealed / "home" / ".claude"


@pytest.fixture
def shown(te):
    return lambda *words: json.loads(te("session", "--json", *words).stdout)


def worked(config, **options):
    """Requests 1 and 5 answer prompts, 5 after an idle gap, and 7 follows a compaction."""
    session = Session(config, **options).offer(TOOLS).prompt("go")
    record(session, "session")
    record(session, "prompt", outcome="DIRECT SKIP")
    session.call("Read", "a" * 80_000, file_path="/home/dev/shop/src/big.py")
    session.run("cd src && TOKEN=secret ./deploy --key secret", "b" * 40_000)
    session.call("WebFetch", "c" * 20_000, url="https://me:secret@example.com/doc?key=secret")
    session.reply().idle(900).prompt("a new plan")
    record(session, "prompt", outcome="DIRECT SKIP")
    session.subagent().offer({"Read": 2_000}).prompt().call("Grep").reply().save()
    session.call("Grep", "d" * 400).reply().compact(20_000)
    record(session, "compaction", cause="plugin", at=session.now)
    return session.reply()


def marked(report, kind):
    return [each["request"] for each in report["context"] if each[kind]]


def test_the_chart_the_items_and_the_subagents(config, shown, te):
    worked(config).save()
    report = shown()
    assert [each["tokens"] for each in report["context"]][:3] == [5_000, 25_100, 35_200]
    assert [marked(report, k) for k in ("prompt", "cache_miss", "compaction")] == [[1, 5], [5], [7]]
    items = {item["name"]: item for item in report["items"]}
    assert {"Bash deploy", "WebFetch example.com/doc"} < set(items)
    read = report["items"][0]
    assert (read["name"], read["after_request"], read["times_sent"]) == ("Read src/big.py", 1, 5)
    # Written once and read three times. Request 5 wrote it again, which is the miss's cost.
    assert read["effective"] == pytest.approx(20_000 * (1.25 + 3 * 0.1), rel=0.01)
    assert [(a["requests"], a["after_request"]) for a in report["subagents"]] == [(2, 5)]
    usage = json.loads(te("usage", "--json").stdout)
    assert report["effective"] == usage["total"]["effective"]
    assert report["receipt"] == usage["receipt"]
    text = te("session").stdout
    assert text.startswith(f"You used {'≥' * report['lower_bound']}{report['effective']:,.0f} ")
    assert "secret" not in text + json.dumps(report)
    assert max(map(len, text.split("\n"))) <= 80


def test_a_deleted_transcript_leaves_the_chart_and_the_receipt(config, shown, te):
    path = worked(config).save()
    before = shown()
    path.unlink()
    after = shown()
    assert (after["transcript"], after["items"]) == (None, [])
    assert all(after[key] == before[key] for key in ("context", "receipt", "subagents"))
    assert "The transcript is deleted" in te("session").stdout


@pytest.mark.parametrize("deleted", [False, True])
def test_folds_summaries_and_recalls_are_told_apart(config, shown, te, deleted):
    session = worked(config).fold(18_000)
    record(session, "compaction", cause="plugin", method="fold", at=session.now)
    for _ in range(2):
        record(session.call(RECALL, "r" * 8_000, query="secret"), "recall", by="model")
    record(session, "recall", by="person")
    path = session.reply().save()
    if deleted:
        shown(), path.unlink()
    report, text = shown("--top", "30"), te("session").stdout
    assert [each["method"] for each in report["context"]][5:9] == [None, "summary", "fold", None]
    assert (marked(report, "compaction"), marked(report, "recalls")) == ([7, 8], [8, 9])
    assert "Folds: 1. Summaries by a model: 1. Recalls: 2." in text
    assert all(f"\n{mark:>10} " in text for mark in ("fold", "summary", "recall"))
    names = {item["name"] for item in report["items"]}
    assert deleted or {"What a fold kept", "What a summary kept", "A recall"} < names


def test_a_fork_is_charged_only_its_own_requests(config, shown):
    parent = Session(config).offer(TOOLS).prompt("").call("Read", "a" * 80_000, file_path="f")
    parent.reply().save()
    shown()
    fork = parent.idle(10).fork().prompt().reply()
    fork.save()
    report = shown(fork.id)
    read = report["items"][0]
    assert len(report["context"]) == 1
    assert (read["name"], read["after_request"], read["times_sent"]) == ("Read f", 0, 1)
    assert read["effective"] == pytest.approx(2_000, rel=0.01)


def test_which_session_is_shown(config, shown, te, monkeypatch):
    assert shown()["session"] is None and "no session yet" in te("session").stdout
    ids = [f"{start}-0000-4000-8000-000000000000" for start in ("abc10000", "abc20000")]
    for number, name in enumerate(ids):
        session = Session(config, start=START + 100 * number)
        session.id = name
        session.offer(TOOLS).prompt().reply().save()
    assert [shown(*words)["session"] for words in ([], ["ABC1"], [ids[1]])] == [ids[1], *ids]
    assert all(name in te("session", "abc", status=1).stderr for name in ids)
    for unknown in ("f", "", "%"):
        assert "te usage --by session" in te("session", unknown, status=1).stderr
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", ids[0])
    assert shown()["session"] == ids[0]


def test_no_other_transcript_is_traced(config, shown, monkeypatch):
    worked(config, start=START - 9_000).save()
    latest, derive, traced = worked(config).save(), history._deriver, []
    monkeypatch.setattr(history, "_deriver", lambda f, r: traced.append(f[0]) or derive(f, r))
    shown()
    assert traced == [str(latest)]


def test_unknown_usage_is_not_shown_as_zero(config, shown, te):
    session = Session(config).prompt().reply()
    del session.rows[-1]["message"]["usage"]
    session.save()
    assert (shown()["effective"], shown()["context"]) == (None, [])
    assert all(said in te("session").stdout for said in ("an unknown number", "no chart"))


def test_the_slash_command_shows_it(config, te):
    worked(config).save()
    assert answer("/tokeneconomizer session") == te("session").stdout.rstrip()


def test_names_stay_text(config, te):
    session = Session(config, project="/p\x1b[2J").offer(TOOLS).prompt()
    session.call("Read", "a" * 9_000, file_path="\x1b]0;x\x07\n" + "長" * 5_000).reply().save()
    text = te("session").stdout
    assert "\x1b" not in text and "\x07" not in text and len(text.split("\n")) < 70


@pytest.mark.parametrize("size", [1, 2, 17, 68, 69, 1_000])
def test_a_chart_keeps_each_peak_above_its_mark(size):
    for peak in {0, size // 3, size - 1}:
        values = [100 if place == peak else 1 for place in range(size)]
        lines = Levels("", values, ("first", "last"), {"mark": [peak]}).text().split("\n")
        assert lines[1].index("█") == lines[-2].index("▲")
        assert max(map(len, lines)) <= 80
