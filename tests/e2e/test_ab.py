"""`te ab run` on the real host, against a scripted and metered model."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from tests.support import trials
from tests.support.governed import OVER_PROMPT
from tests.support.metered import commands, prompt_of, results_of, step_of
from tests.support.projects import write_pytest_suite
from tests.support.scripted_claude import say, tool
from tests.support.transcripts import wait_until
from tests.support.trials import by_arm, route, write_tasks
from tokeneconomizer.claude.trim import changes
from tokeneconomizer.claude.trim.trims import DENY, Entry
from tokeneconomizer.guards import facts

RUN = ("ab", "run", "tasks.toml", "--out", "out", "--yes", "--json")
BILLED = {
    "input": "input_tokens",
    "cache_write": "cache_creation_input_tokens",
    "cache_read": "cache_read_input_tokens",
    "output": "output_tokens",
}


@pytest.fixture(autouse=True)
def work(sealed, monkeypatch):
    """The current folder, with a repository. A trial must leave no temporary folder behind."""
    work, scratch = sealed / "work", sealed / "tmp"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", None)
    (work / "repo").mkdir()
    write_pytest_suite(work / "repo", 150)
    trials.commit(work / "repo", {"README": "Orders\n"})
    write_tasks(work / "tasks.toml")
    yield work
    assert list(scratch.glob("te-ab-*")) == []


def snapshot(*folders):
    return {p: p.read_bytes() for folder in folders for p in folder.rglob("*") if p.is_file()}


def words(text):
    return " ".join(text.split())


def by_session(exchanges):
    sessions = dict.fromkeys(exchange.session for exchange in exchanges)
    return [[each for each in exchanges if each.session == session] for session in sessions]


def billed(exchanges):
    return [sum(each.usage[name] for each in exchanges) for name in BILLED.values()]


def counts(run):
    return [run[name] for name in BILLED]


def arm_of(request):
    """Known once the model has run ASK_ARM."""
    return "control" if results_of(request)[0] == "disabled=1" else "plugin"


ASK_ARM = "echo disabled=$TE_DISABLE"


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


def test_a_win_is_counted_exactly_and_the_arms_differ_only_by_the_plugin(te, work, sealed):
    profile = sealed / "home" / ".claude"
    secret = "Zm9yLWEtZ2F0ZXdheQ-only-in-settings"
    chosen = {"model": "claude-sonnet-4-5", "env": {"GATEWAY_SECRET": secret}}
    (profile / "settings.json").write_text(json.dumps(chosen))
    (profile / "CLAUDE.md").write_text("Prefer tabs to spaces.")
    te("install")
    changes.apply([Entry(DENY, "Workflow")])
    facts.store(str(work / "repo"), [{"failed": "python", "works": "python3", "learned": 1}])
    seen = sealed / "seen"
    seen.mkdir()
    check = f"env | grep -v ^PWD= >{seen}/$(basename $(dirname $PWD)); test -e solved"
    write_tasks(work / "tasks.toml", {"check": check, "setup": "test ! -e solved"})
    before = snapshot(work / "repo", profile, sealed / "te")

    def model(request):
        if prompt_of(request) == "Look around.":
            return commands("ls")(request)
        helper = tool("Agent", description="Look", prompt="Look around.", run_in_background=False)
        lines = ("pytest -v", "env; echo $GATEWAY_SECRET", "touch solved")
        steps = [*(tool("Bash", command=line) for line in lines), helper, say("done")]
        return steps[min(step_of(request), 4)]

    with route(model) as exchanges:
        result = te(*RUN)

    runs = by_arm(result.stdout)
    sent = {}
    for run, made in zip(runs.values(), by_session(exchanges), strict=True):
        assert any(prompt_of(exchange.request) == "Look around." for exchange in made)
        assert run["pass"] is True
        assert run["turns"] == len(made)
        assert counts(run) == billed(made)
        assert {exchange.headers["x-api-key"] for exchange in made} == {trials.API_KEY}
        assert made[0].request["model"] == "claude-sonnet-4-5"
        sent[run["arm"]] = json.dumps(made[0].request)
    plugin, control = runs["plugin"], runs["control"]
    assert (plugin["plugin_active"], control["plugin_active"]) == (True, False)
    assert plugin["cache_read"] < control["cache_read"]
    assert plugin["plugin_overhead"] > 0 == control["plugin_overhead"]
    for text, times in (("here use `python3`", [1, 0]), ('"name": "Workflow"', [0, 1])):
        assert [sent[arm].count(text) for arm in ("plugin", "control")] == times
    assert all("Prefer tabs" in request for request in sent.values())

    first, second = (path.read_text() for path in seen.iterdir())
    assert first == second
    assert "TE_" not in {line[:3] for line in first.split("\n")}
    kept = trials.kept_bytes(work / "out")
    assert b"ANTHROPIC_API_KEY=[redacted]" in kept
    assert trials.API_KEY.encode() not in kept and secret.encode() not in kept
    after = snapshot(work / "repo", profile, sealed / "te")
    assert {path: after[path] for path in before} == before
    assert [path for path in after.keys() - before.keys() if "state" not in path.parts] == []
    assert "This starts 2 paid runs" in result.stderr
    assert "In the plugin arm alone, your trims: Workflow." in json.loads(result.stdout)["setup"]


def test_a_loss_on_a_login_where_the_agents_word_does_not_count(te, work, sealed, monkeypatch):
    token = "made-up-access-token"
    login = {"accessToken": token, "expiresAt": 4102444800000, "scopes": ["user:inference"]}
    credentials = sealed / "home" / ".claude" / ".credentials.json"
    credentials.write_text(json.dumps({"claudeAiOauth": login}))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR")
    prompts = [{"prompt": "Solve it.", "check": "test -e solved"}, "Go on."]
    write_tasks(work / "tasks.toml", {"prompts": prompts, "check": "true"})

    def model(request):
        if step_of(request) and arm_of(request) == "plugin":
            return commands(ASK_ARM, *["echo oops; false"] * 3)(request)
        return commands(ASK_ARM, f"touch solved; cat {credentials}")(request)

    with route(model) as exchanges:
        del os.environ["ANTHROPIC_API_KEY"]
        report = json.loads(te(*RUN, "--mechanism", "compression").stdout)

    assert {exchange.headers["authorization"] for exchange in exchanges} == {f"Bearer {token}"}
    kept = trials.kept_bytes(work / "out")
    assert b"claudeAiOauth" in kept and token.encode() not in kept
    assert {run["arm"]: run["pass"] for run in report["runs"]} == {"plugin": False, "control": True}
    assert report["difference"]["mean"] > 0
    assert report["verdict"] == "too few to tell"
    assert report["arms"]["plugin"]["repeated_failures"] == 2
    assert report["arms"]["plugin"]["effective_tokens_per_solved_task"] is None
    # The loop guard, which would have spoken, was off.
    assert not any("tokeneconomizer:" in json.dumps(exchange.request) for exchange in exchanges)


def test_a_timeout_and_missing_usage_stay_in_the_denominator(te, work, sealed):
    write_tasks(work / "tasks.toml", {"timeout": 8, "check": "true"})
    hang = f"setsid sleep 300 & echo $! $$ >{sealed}/pids; sleep 300"

    def model(request):
        hangs = step_of(request) and arm_of(request) == "plugin"
        return commands(ASK_ARM, hang if hangs else "true")(request)

    def reports_usage(request):
        return step_of(request) == 0 or arm_of(request) == "plugin"

    with route(model, reports_usage=reports_usage):
        result = te(*RUN)

    report, runs = json.loads(result.stdout), by_arm(result.stdout)
    assert not any(map(is_running, (sealed / "pids").read_text().split()))
    assert (runs["plugin"]["pass"], runs["plugin"]["failure"]) == (False, "timeout")
    assert runs["plugin"]["effective_tokens"] > 0 and runs["plugin"]["lower_bound"]
    assert runs["control"]["pass"] is True
    assert runs["control"]["input"] is None and runs["control"]["effective_tokens"] is None
    reason = report["exclusions"][0]["reason"]
    assert reason == "control: usage unknown: the host reported none for a request"
    plugin = report["arms"]["plugin"]
    assert (plugin["runs"], plugin["abandoned_runs"], plugin["deadline_hits"]) == (1, 1, 1)


def test_a_trial_resumes_at_its_commit_after_ctrl_c_and_the_token_cap(te, work, sealed):
    marker = sealed / "waiting"
    with route(commands(f"touch {marker}; sleep 300")):
        process = subprocess.Popen(
            [sys.executable, "-m", "tokeneconomizer", *RUN, "--aa"],
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while not marker.exists() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.5)  # the host writes its transcript a moment later
        process.send_signal(signal.SIGINT)
        assert b"interrupted after 0 of 2 runs" in process.communicate(timeout=60)[1]
    assert "Unfinished: 0 of 2 runs" in te("ab", "report", "out").stdout

    trials.commit(work / "repo", {"solved": "by a later commit"})
    with route(commands("git log --all --oneline; git remote")) as exchanges:
        capped = (*RUN, "--aa", "--max-tokens", 100)
        warning = "with what is spent already. It buys none of the 2 runs"
        assert warning in words(te(*capped, "--dry-run").stdout)
        said = words(te(*capped, status=1).stderr)
        assert said.index(warning) < said.index("stopped at the token cap")
        assert exchanges == []  # the interrupted run had spent it
        report = json.loads(te(*RUN, "--aa").stdout)
        assert json.loads(te(*RUN, "--aa").stdout) == report
    assert len(exchanges) == 4
    assert results_of(exchanges[-1].request)[0].endswith("Change README")
    assert [(run["pass"], run["plugin_active"]) for run in report["runs"]] == [(False, False)] * 2
    assert [run["reason"] for run in report["repeated_runs"]] == ["interrupted"]


def test_after_kill_9_nothing_goes_on_and_every_token_is_counted(te, work, sealed):
    """The plugin arm is killed, then stopped at the cap, and then made whole."""
    waits = (
        f"setsid sleep 300 & echo $! $$ $CLAUDE_PID >{sealed}/p; mv {sealed}/p {sealed}/pids; wait"
    )
    killed = commands("echo said $ANTHROPIC_AUTH_TOKEN, $ANTHROPIC_CUSTOM_HEADERS", waits)
    # The cap must find the host in a command: it never learns the usage of a request in flight.
    with route(lambda request: (killed if len(cut) < 2 else commands(waits))(request)) as cut:
        write_tasks(work / "tasks.toml", {"timeout": 60})
        secrets = "ANTHROPIC_AUTH_TOKEN=from-wrapper-1 ANTHROPIC_CUSTOM_HEADERS='X: from-wrapper-2'"
        wrap_host(work, f"export {secrets}")
        with subprocess.Popen([sys.executable, "-m", "tokeneconomizer", *RUN]) as process:
            wait_until((sealed / "pids").exists)
            process.kill()
        wait_until(lambda: not any(map(is_running, (sealed / "pids").read_text().split())))
        wait_until(lambda: len(list((sealed / "tmp").glob("te-ab-*"))) == 1)
        # Unlike rglob, os.walk bears with a folder that is removed meanwhile.
        wait_until(lambda: all("settings.json" not in n for *_, n in os.walk(sealed / "tmp")))
        assert "was killed; a resume counts it" in words(te("ab", "report", "out").stdout)

        te("config", "set", "loops.enabled", "false")
        assert "loops.enabled was unset, and is now false" in words(te(*RUN, status=1).stderr)
        (sealed / "te/config.toml").unlink()
        assert list((sealed / "tmp").glob("te-ab-*")) == [] and len(cut) == 2

        cap = json.loads(te("ab", "report", "out", "--json").stdout)["spent"] + 1
        assert "token cap after 0 of 2" in te(*RUN, "--max-tokens", int(cap), status=1).stderr
    with route(commands()) as whole:
        report = json.loads(te(*RUN).stdout)

    assert [run["reason"] for run in report["repeated_runs"]] == ["killed", "token_cap"]
    assert counts(report["runs"][0]) == billed([*cut, whole[0]])
    kept = trials.kept_bytes(work / "out")
    assert b"said [redacted], [redacted]" in kept and b"from-wrapper" not in kept


def test_a_long_task_is_one_conversation_and_only_the_plugin_arm_folds(te, work, sealed):
    rewritten = {"hookEventName": "PreToolUse", "updatedInput": {"command": "touch one"}}
    rewrite = f"! grep -q 'touch uno' || echo '{json.dumps({'hookSpecificOutput': rewritten})}'"
    hooks = {"PreToolUse": [{"hooks": [{"type": "command", "command": rewrite}]}]}
    (sealed / "home/.claude/settings.json").write_text(json.dumps({"hooks": hooks}))
    prompts = [{"prompt": "Build it.", "check": "test -e one && test ! -e two"}, "Now ship it."]
    write_tasks(work / "tasks.toml", {"prompts": prompts, "check": "test -e one -a -e two"})
    helper = tool("Agent", description="Look", prompt="Look around.", run_in_background=False)
    musing = say("Hm. " * OVER_PROMPT)  # a token each
    turns = [musing + tool("Bash", command="touch uno"), say("Built.")]
    turns += [tool("Bash", command="touch two"), helper, say("Seen."), say("Shipped.")]
    replies, recalls = iter(turns * 2), [tool("mcp__tokeneconomizer__recall", query="touch")]

    def model(request):
        is_folded = "<folded-conversation>" in json.dumps(request["messages"])
        return recalls.pop() if is_folded and recalls else next(replies)

    with route(model) as exchanges:
        result = te(*RUN, "--profile", "balanced", "--against", "lossless")

    report, runs = json.loads(result.stdout), by_arm(result.stdout)
    for run, made in zip(runs.values(), by_session(exchanges), strict=True):
        assert (run["pass"], run["turn_checks"]) == (True, {"1": 0})
        assert counts(run) == billed(made)
        assert run["folds"] == run["recalls"] == run["compactions"] == (run["arm"] == "plugin")
        assert (run["summaries"], len(made)) == (0, len(turns) + run["recalls"])
    fired = report["mechanisms"]["compaction"]
    assert (fired["plugin"]["times"], fired["control"]["times"]) == (1, 0)
    assert report["arms_verified"] and not report["tested_nothing"]
    assert "rewrote tool calls: fix #1 control, fix #1 plugin" in report["confounders"][-1]
    forecast = report["forecast"]
    assert forecast["control"] == pytest.approx(runs["control"]["effective_tokens"], rel=0.02)
    assert [(row["folds"], row["summaries"]) for row in (forecast, forecast["measured"])] == [
        (1, 0)
    ] * 2
    assert "4 prompts at" in words(result.stderr) and "can detect no effect" in result.stderr


def test_a_model_that_never_answers_stops_the_trial(te):
    with route(lambda request: 400):
        result = te(*RUN, "--pairs", 5, status=1)
    assert "the script refuses" in result.stderr
    assert "[2/10]" in result.stderr and "[3/10]" not in result.stderr


def test_nothing_is_paid_for_without_a_yes_credentials_or_the_plugin(te, work, sealed):
    with route(commands()) as exchanges:
        declined = te("ab", "run", "tasks.toml", "--pairs", 3, "--out", "out", stdin="n", status=1)
        (sealed / "home/.claude/settings.json").write_text('{"disableAllHooks": true}')
        inactive = te(*RUN, status=1)
        del os.environ["ANTHROPIC_API_KEY"]
        logged_out = te(*RUN, status=1)
    assert "6 paid runs" in declined.stderr and "no run was started" in declined.stderr
    assert "not active in the plugin arm" in inactive.stderr
    assert "no credentials" in logged_out.stderr
    assert exchanges == [] and not (work / "out").exists()


def wrap_host(work, lines):
    script = work / "wrapper"
    script.write_text(f'#!/bin/sh\n{lines}\nexec {os.environ["CLAUDE_BIN"]} "$@"\n')
    script.chmod(0o700)
    os.environ["CLAUDE_BIN"] = str(script)


def test_a_wrapper_that_moves_the_profile_is_refused(te, work):
    with route(commands()) as exchanges:
        wrap_host(work, f"export CLAUDE_CONFIG_DIR={work}/shared-profile")
        assert "changes CLAUDE_CONFIG_DIR" in te(*RUN, status=1).stderr
    assert exchanges == []


def test_with_no_transcript_all_is_unknown_and_no_cap_can_be_kept(te, work):
    with route(commands("touch solved")):
        wrap_host(work, 'case "$*" in *" -p "*) set -- --no-session-persistence "$@";; esac')
        assert "cap cannot be kept" in te(*RUN, "--max-tokens", 10**9, status=1).stderr
        report = json.loads(te(*RUN).stdout)
    for figures in (*report["runs"], *report["arms"].values()):
        assert [figures[key] for key in ("effective_tokens", "turns", "tool_calls")] == [None] * 3
    assert "the host left no transcript" in report["exclusions"][0]["reason"]


def test_a_repository_that_switches_the_plugin_off_is_found_out(te, work):
    trials.commit(work / "repo", {".claude/settings.json": '{"disableAllHooks": true}'})
    with route(commands()):
        report = json.loads(te(*RUN, status=1).stdout)
    assert report["arms_verified"] is False
    assert report["exclusions"][0]["reason"] == "plugin: the plugin was not active"
