"""What every request and every subagent starts with, on the real host."""

import json
import re
import time
import uuid

from tests.support import mcp_server
from tests.support.governed import (
    OVER_PROMPT,
    PREFIX,
    agent,
    by_task,
    digest_in,
    echo,
    keeps_cache,
    sent,
    size,
    task_of,
    whole,
    write_skill,
)
from tests.support.hooks import actions, faults, ledger, write_settings
from tests.support.metered import metered_api
from tests.support.scripted_claude import say, tool
from tokeneconomizer.claude import listings, tools

ARGS = ("--allowedTools", "Bash,Skill,Agent,mcp__mail")
CLAUSE, REST = "Ships the shop to the staging servers", "Use it whenever someone says ship, please."
BODY = "Check the build, then tag it. " * 40
INSTRUCTIONS = "Instructions of the mail server. " * 9


def deferred_lists(request):
    lists = re.findall(r"before calling them:\n((?:[\w-]+(?:\n|$))+)", sent(request))
    return [set(each.split()) for each in lists]


def earlier_sessions(host, count, skills, servers):
    listed = {"type": "skill_listing", "content": "".join(f"- {s}: It.\n" for s in skills)}
    instructed = {"type": "mcp_instructions_delta", "addedNames": servers}
    rows = [json.dumps({"type": "attachment", "attachment": a}) for a in (listed, instructed)]
    (folder := host.config / "projects" / "-elsewhere").mkdir(parents=True, exist_ok=True)
    for _ in range(count):
        (folder / f"{uuid.uuid4()}.jsonl").write_text("\n".join(rows) + "\n")


def test_the_first_request_names_what_is_deferred_and_a_subagents_is_smaller_too(host):
    def steps():
        loading = tool("ToolSearch", query="select:Skill,Agent")
        return by_task(
            main=[agent("outer"), agent("forked", "fork")],
            outer=[loading, tool("Skill", skill="keybindings-help"), agent("inner")],
            inner=[],
        )

    def of(run, task):
        return [r for r in run.requests if task_of(r, ["outer", "inner"]) == task]

    absent = host.run("look", steps(), plugin=None, args=ARGS)
    bundled = re.search(r"(?s)with the Skill tool:\n\n(.*?)\n\n", sent(absent.requests[0]))[1]
    assert listings.skills(bundled).keys() == listings.BUNDLED_SKILLS
    run = host.run("look", steps(), args=ARGS)
    first, second, fork, *_ = of(run, "main")
    [named], [_, named_by_host] = deferred_lists(first), deferred_lists(second)
    assert named == deferred_lists(absent.requests[0])[0] | named_by_host
    assert keeps_cache([first, second, fork]) and {"Agent", "Skill"} <= whole(fork).keys()

    outer, usual = of(run, "outer"), of(absent, "outer")[0]
    assert size(outer[0]) <= 0.55 * size(usual)
    assert {"Agent", "Skill"} <= {each["name"] for each in outer[1]["tools"]}
    gone = whole(usual).keys() - whole(outer[0]).keys()
    assert gone == {"Agent", "Skill", "ListAgents", "ReportFindings"}
    assert all(re.search(rf"\b{name}\b", sent(outer[0])) for name in gone)
    assert keeps_cache(outer) and "keybindings.json" in sent(outer[2]) and of(run, "inner")
    assert not any(result.get("is_error") for result in run.tool_results)
    for name, expected in tools.RARE_IN_AGENTS.items():
        assert abs(size(whole(usual)[name]) - expected) < 0.03 * expected
    own = [(r["reason"], set(r["tools"])) for r in ledger("deferral") if "agent" in r]
    assert own[:2] == [("inherited", gone - {"Agent", "Skill"}), ("subagent", {"Agent", "Skill"})]
    assert (len(own), faults()) == (4, [])


def test_a_server_that_refuses_the_deferral_gets_the_agents_request_as_it_was(host):
    main = iter([agent("outer")])

    def answer(request):
        if task_of(request, ["outer"]) == "main":
            return next(main, say("done"))
        return say("my report") if "Skill" in whole(request) else 400

    with metered_api(answer) as (url, exchanges):
        host.run("look", args=ARGS, env={"ANTHROPIC_BASE_URL": url})
    assert "my report" in sent(exchanges[-1].request)
    assert faults() == ["changed_request_refused"]
    assert "subagent" not in [record["reason"] for record in ledger("deferral")]


def test_only_what_the_user_does_not_want_is_shortened_and_the_rest_can_be_had(host):
    for name in ("unused", "used", "named", "new"):
        write_skill(host.config, name, f"{CLAUSE}. {REST}")
    write_skill(host.work / ".claude", "ours", f"{CLAUSE}. {REST}")
    (host.work / "CLAUDE.md").write_text("Prefer /named, and dataviz.")
    mcp_server.configure(host.config, {"mail": ["send"], "docs": ["find"]})
    earlier_sessions(host, 18, ["unused", "used", "named", "ours"], ["mail"])
    earlier = host.run("look", [tool("Skill", skill="used")], args=ARGS)
    assert sent(earlier.requests[0]).count(REST) == 5
    earlier_sessions(host, 1, ["unused", "used", "named", "ours"], ["mail"])

    def read_the_rest(request):
        return tool("Read", file_path=re.search(r"read the whole ones in (\S+)", sent(request))[1])

    loading = tool("ToolSearch", query="select:mcp__mail__send")
    steps = [read_the_rest, tool("Skill", skill="unused"), loading, tool("mcp__mail__send")]
    run = host.run("look", steps, args=ARGS)
    first = sent(run.requests[0])
    assert re.findall(rf"- (\w+): {CLAUSE}…", first) == ["unused"] and first.count(REST) == 4
    assert "Triggers on:" in first and "- update-config: " in first and "set DEBUG" not in first
    assert INSTRUCTIONS not in first and first.count("Instructions of the docs server.") == 10
    assert f"- unused: {CLAUSE}. {REST}" in run.tool_results[0]["content"]
    assert "Do it." in sent(run.requests[2]) and INSTRUCTIONS in sent(run.requests[3])
    assert sent(run.requests[-1]).count(INSTRUCTIONS) == 1
    assert not any(result.get("is_error") for result in run.tool_results)

    earlier_sessions(host, 20, ["new"], ["docs"])
    for before in (earlier, run):
        resumed = host.run("more", args=(*ARGS, "--resume", before.result["session_id"]))
        assert keeps_cache([*before.requests, *resumed.requests])
    assert (actions().count("restored"), faults()) == (2, [])


def test_a_conversation_that_began_with_whole_listings_keeps_them(host):
    began = host.run("look", [echo()], env={"TE_PROFILE": "lossless"})
    assert "set DEBUG" in sent(began.requests[0])
    write_settings("[context]\ncompact = false\ncarry_over = false")  # or recall would be added
    resumed = host.run("more", args=("--resume", began.result["session_id"]))
    assert keeps_cache([*began.requests, *resumed.requests])


def test_a_skill_in_view_is_pointed_to_and_a_fold_keeps_its_text(host, model):
    write_skill(host.config, "ship", CLAUSE, BODY)
    write_skill(host.config, "tag", CLAUSE, f"Tag $ARGUMENTS now. {BODY.upper()}")
    calls = [("ship", "one"), ("ship", "two"), ("tag", "v1"), ("tag", "v2"), ("ship", "")]
    steps = [tool("Skill", skill=name, args=arguments) for name, arguments in calls]
    steps += [agent("outer"), tool("Skill", skill="ship", args="x"), say("done")]
    played = model.play(*((PREFIX, step) for step in steps), (OVER_PROMPT, say("grown")))
    run = host.run("look", played, args=ARGS)
    last = sent(run.requests[-1])
    assert (last.count(BODY.strip()), last.count(BODY.upper().strip())) == (1, 1)
    assert re.findall(r"skill (\w+) is given above.*?(\w+)\.?$(?<!those:)", last, re.M | re.S) == [
        ("ship", "two"),
        ("tag", "v2"),
        ("ship", "arguments"),
    ]
    assert BODY.strip() in sent(run.requests[-2])  # the subagent's own context had none
    assert actions().count("pointed") == 3

    again = model.play((30_000, tool("Skill", skill="ship", args="three")))
    after = host.run("more", again, args=(*ARGS, "--resume", run.result["session_id"])).requests
    assert BODY.strip() in digest_in(after[0]) and BODY.upper().strip() in digest_in(after[0])
    assert (sent(after[1]).count(BODY.strip()), faults()) == (2, [])


def test_siblings_wait_for_the_first_ones_reply_to_begin(host, model):
    events, tasks = [], ["one", "two", "three", "other"]
    together = agent("one") + agent("two") + agent("three") + agent("other", "Explore")
    main = iter([together])

    def answer(request):
        if (task := task_of(request, tasks)) == "main":
            return next(main, say("done"))
        is_first = task != "other" and not set(events) - {"other"}
        events.append(task)
        if is_first:
            give_up = time.monotonic() + 3
            while "other" not in events and time.monotonic() < give_up:
                time.sleep(0.05)
            time.sleep(0.5)
            events.append("replied")
        return model.at(PREFIX if is_first or task == "other" else PREFIX + 5_000, say("done"))

    host.run("look", answer, args=ARGS)
    assert events.index("replied") == 2 and "other" in events[:2] and len(events) == 5
    held = [r["tokens"] for r in ledger("guard") if r["action"] == "held"]
    assert (held, faults()) == ([5_000, 5_000], [])
