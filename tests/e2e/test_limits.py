"""On a subscription, the limits in the replies' headers reach the user, and never the model."""

import json
import subprocess

from tests.support import subscription
from tests.support.hooks import faults, ledger
from tests.support.scripted_claude import say

HOUR, DAY = 3600, 86_400


def in_a_terminal(host):
    subprocess.run(["te", "statusline", "--install"], check=True, capture_output=True)
    headers = subscription.headers((0.62, 3 * HOUR), (0.11, 2 * DAY))
    steps = [say("first reply"), say("second reply"), say("third reply")]
    with host.terminal(steps, env=subscription.ENV, headers=headers) as terminal:
        terminal.send("fix the first bug")
        terminal.wait_for("5h 62%, 7d 11%")
        terminal.wait_for("At this pace")
        terminal.send("fix the second bug")
        terminal.wait_for("second reply")
        headers |= subscription.headers((0.65, 3 * HOUR), (0.11, 2 * DAY))
        terminal.send("fix the third bug")
        terminal.wait_until(lambda: len(ledger("limit")) >= 4, "the second reading")
        terminal.send("/tokeneconomizer limits")
        terminal.wait_for("65% used")
        terminal.tmux("resize-window", "-x", "50")
        terminal.wait_for("left | 5h 65% 7d 11% | cache")
        return {"screen": terminal.screen(), "sent": json.dumps(terminal.requests)}


def headless(host):
    headers = subscription.headers((0.42, HOUR), (0.07, DAY))
    return host.run("fix the bug", [say("done")], env=subscription.ENV, headers=headers).result


def test_the_status_line_the_warning_and_the_slash_command(sealed):
    seen = subscription.offline(in_a_terminal, sealed)
    assert seen["screen"].count("You have used") == 1
    assert "fix the third bug" in seen["sent"]
    assert "You have used" not in seen["sent"]
    assert [record["percent"] for record in ledger("limit")] == [62, 11, 65, 11]
    assert faults() == []


def test_a_headless_run_leaves_its_reading(sealed, te):
    result = subscription.offline(headless, sealed)
    windows = json.loads(te("limits", "--json").stdout)["windows"]
    assert [(w["kind"], w["percent_used"]) for w in windows] == [
        ("five_hour", 42),
        ("seven_day", 7),
    ]
    assert [row["session"] for row in windows[0]["sessions"]] == [result["session_id"]]


def used_up_in_turn(host):
    def after(steps, *args, headers=None, env=subscription.ENV, **options):
        headers = subscription.headers((0.2, HOUR), (0.1, DAY), **headers or {})
        env = env | {"CLAUDE_CODE_MAX_RETRIES": "0"}
        host.run("fix the bug", steps, args=args, env=env, headers=headers, **options)
        return json.loads(subprocess.check_output(["te", "limits", "--json"]))["answer"]

    opus, refuse = ("--model", "opus"), lambda _: 429
    own = subscription.used_up("seven_day_opus", DAY)
    paid = own | {"overage-status": "allowed"}
    spent = subscription.used_up("five_hour", HOUR) | {"overage-disabled-reason": "out_of_credits"}
    return [
        after(refuse, env={}),
        after(refuse, *opus, headers=own, plugin=None),
        after([say("done")], *opus, headers=paid),
        after([say("done")], *opus),
        after(refuse, "--no-session-persistence", headers=spent),
    ]


def test_refusals_and_extra_usage(sealed):
    with_a_key, own, paid, allowed, spent = subscription.offline(used_up_in_turn, sealed)
    assert with_a_key.startswith("There is no reading")
    assert own.startswith("Opus is locked out until")
    assert paid.startswith("Opus is on paid extra usage until")
    assert allowed == "At this pace, your 5-hour and weekly limits last until they reset."
    assert spent.endswith("your 5-hour limit is used up, and so is your extra usage.")
    assert faults() == []
