import json

from tests.support.hooks import SESSION
from tokeneconomizer.base.outcomes import OUTCOME_OF
from tokeneconomizer.ledger.append import append, new_record

NOON = 1_772_366_400  # 2026-03-01 12:00 UTC


def add(count, reason, **fields):
    usual = {"session": SESSION, "project": "/a", "ts": NOON, "outcome": OUTCOME_OF.get(reason)}
    append(new_record("prompt", reason=reason, **usual | fields) for _ in range(count))


def fill():
    add(10, "answered", eligible=True)
    add(2, "answer_rejected")
    add(8, "mode_soft", eligible=True)
    add(59, "mode_soft", eligible=False, gate="asks_for_action", project="/b", ts=NOON + 86_400)
    add(1, "from_the_future", outcome="DIRECT")
    add(20, "acknowledgement")
    add(5, "answered", session="test")


def test_both_denominators_and_nothing_dropped(te):
    fill()
    report = json.loads(te("routing", "--json").stdout)
    assert {name: (rate["rate"], rate["n"]) for name, rate in report["rates"].items()} == {
        "answered_of_all": (0.1, 100),
        "answered_of_routable": (0.125, 80),
        "rejected_of_answered": ("too few to tell", 10),
        "hard_would_try_of_judged": (round(18 / 77, 6), 77),
    }
    assert (report["unexplained"], report["left_out"]) == ({"DIRECT / from_the_future": 1}, 5)
    assert report["by_day"]["2026-03-02"] == report["by_project"]["/b"]
    assert report["by_project"]["/b"]["hard_would_refuse"] == {"asks_for_action": 59}
    assert json.loads(te("routing", "--until", "2026-03-01", "--json").stdout)["prompts"] == 41


def test_the_text_fits_and_says_what_it_cannot_explain(te):
    assert "No prompts" in te("routing").stdout
    fill()
    text = te("routing").stdout
    assert max(map(len, text.splitlines())) <= 80
    for expected in ("12.5% (n=80)", "unexplained", "mode_soft:59", "no real session: 5 prompts"):
        assert expected in text
