"""Recall, over made-up transcripts that have the shapes of the real host's."""

import itertools
import json
import re
import uuid
from pathlib import Path

import pytest

from tests.support.governed import RECALL, users_words
from tests.support.hooks import SESSION, call_hook, faults, ledger, payload
from tests.support.live import OPENING, REFUSED, Live, pasted

CALLS = itertools.count(1)
NOTHING = "Nothing that was folded has any of those words.\n"


class Transcript:
    def __init__(self, session=SESSION, rows=()):
        self.session, self.rows = session, [*rows]
        self.last = self.rows[-1]["uuid"] if rows else None

    def add(self, kind, content, **fields):
        row = {"type": kind, "uuid": str(uuid.uuid4()), "parentUuid": self.last} | fields
        if content is not None:
            row["message"] = {"content": content} | ({"id": "msg"} if kind == "assistant" else {})
        self.rows.append(row)
        self.last = row["uuid"]
        return self.last

    def ask(self, tool="Bash", **given):
        name = f"toolu_{next(CALLS):08}"
        self.add("assistant", [{"type": "tool_use", "id": name, "name": tool, "input": given}])
        return name

    def answer(self, name, result, failed=False, **fields):
        block = {"type": "tool_result", "tool_use_id": name, "content": result, "is_error": failed}
        self.add("user", [block], **fields)
        return name[-6:]

    def call(self, result, command="make", **fields):
        return self.answer(self.ask(command=command), result, **fields)

    def fold(self, kept=()):
        digest = Live().user("First.").fold(session_id=self.session)
        boundary = {"subtype": "compact_boundary", "logicalParentUuid": self.last}
        kept = {"preservedMessages": {"uuids": [*kept]}}
        self.add("system", None, parentUuid=None, compactMetadata=kept, **boundary)
        self.add("user", OPENING + digest, isCompactSummary=True)

    def save(self):
        path = Path(payload("")["transcript_path"]).with_stem(self.session)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in self.rows))
        return path


@pytest.fixture
def past():
    transcript = Transcript()
    transcript.add("user", "Mend the build.")
    return transcript


@pytest.fixture
def recall(te, past):
    def run(*arguments, of=past):
        of.save()
        return te("recall", *arguments, "--session", of.session[:8]).stdout

    return run


def test_words_give_short_clean_excerpts_and_an_id_gives_the_whole(past, recall):
    name = past.call(
        "one\n" + "x" * 900 + "\x1b[31mPort 8080\x1b[0m refused\x07" + "y" * 900 + "\ntwo"
    )
    past.fold()
    past.call("port 9090 refused")  # still in view
    _, heading, excerpt = recall("PORT", "refused").splitlines()
    assert heading == f"[{name}] Bash make"
    assert re.fullmatch(r"\| …x+Port 8080 refused\\x07y+…", excerpt) and len(excerpt) < 260
    whole = recall("--id", f"[{name}]")
    assert whole.startswith(f"{heading}\n> command: make\n| one\n") and whole.endswith("y\n| two\n")
    assert recall("--id", name, "two") == f"{heading}\n| two\n"
    counted = [(r["by"], r["asked"], r["hits"]) for r in ledger("recall")]
    assert counted == [("person", "query", 1), ("person", "id", 1), ("person", "id", 1)]
    assert "refused" not in json.dumps(ledger())


def test_the_most_words_win_then_a_phrase_then_the_latest_and_the_rest_is_paged(past, recall):
    ids = [past.call("cart total"), past.call("cart alone")]
    ids += [past.call(f"total of cart {number}") for number in range(10)]
    past.fold()
    first, second = (recall("cart", "total", "--page", page) for page in (1, 2))
    assert re.findall(r"\[(\d+)\]", first + second) == [ids[0], *ids[:1:-1]]
    assert first.startswith("11 items with the words") and "Ask for page 2" in first
    assert "There is no page 3" in recall("cart", "total", "--page", 3)
    assert recall("alone", "zebra").startswith("1 item with 1 of the 2 words")


def test_code_comes_back_as_it_was(past, recall):
    name = past.call("<user>\n  <id>7</id>\n</user>")
    past.fold()
    assert recall("--id", name).endswith("| <user>\n|   <id>7</id>\n| </user>\n")


def test_a_long_result_comes_whole_in_pages(past, recall):
    lines = [f"row {number:05}" for number in range(3_000)]
    name = past.call("\n".join(lines))
    past.fold()
    pages = [recall("--id", name, "--page", page).splitlines() for page in (1, 2, 3)]
    assert [page[-1][:12] for page in pages] == ["Page 1 of 3.", "Page 2 of 3.", "Page 3 of 3."]
    assert "".join(line[2:] for page in pages for line in page if line[0] == "|") == "".join(lines)


def test_what_a_digest_cut_is_found_by_the_id_that_it_gives(past, recall):
    long = "\n".join(f"<user> thought {number}" for number in range(3_000))
    past.add("user", f"See {pasted(long + ' pasted')}")
    past.add("assistant", [{"type": "text", "text": long}])
    past.fold()
    digest = Live().user(f"See {pasted(long + ' pasted')}").reply(long).fold()
    ids = re.findall(r"recall id (\w+)", digest)
    assert ["thought 1500" in recall("--id", name, "thought 1500") for name in ids] == [True, True]
    assert "the user pasted" in recall("--id", ids[0])


def test_nothing_that_the_model_was_not_sent_comes_back(past, recall):
    past.call("key [hidden]", toolUseResult={"stdout": "key hunter2"})
    before = past.last
    past.add("user", "Rewound zebra.")
    past.call("rewound zebra")
    past.last = before
    past.add("user", "Go on.")
    past.add("attachment", None, attachment={"type": "hook_success", "stdout": "hunter2"})
    redacted = {"rendered": [{"content": "a [hidden] key"}], "textRewritten": {"by": "a mod"}}
    past.add(
        "attachment", None, attachment={"type": "queued_command", "prompt": "hunter2"}, **redacted
    )
    past.add("assistant", [{"type": "thinking", "thinking": "zebra"}])
    past.add("user", "An agent's zebra.", isSidechain=True)
    past.last = past.rows[-2]["uuid"]
    past.fold()
    other = Transcript(str(uuid.uuid4()))
    other.call("zebra")
    other.fold()
    other.save()
    assert (recall("hunter2"), recall("zebra")) == (NOTHING, NOTHING)
    assert recall("[hidden]").startswith("2 items")


@pytest.mark.parametrize("was_rewound", [True, False])
def test_a_first_prompt_that_was_rewound_stays_gone_though_it_is_linked(past, recall, was_rewound):
    past.add("user", "Anew.", promptSource="typed", turnPosition={"turnIndex": 1})
    past.rows += [{"type": "last-prompt", "explicit": True}] * was_rewound
    past.fold()
    assert (recall("build") == NOTHING) == was_rewound


def test_parallel_calls_and_rows_written_out_of_order_are_found(past, recall):
    past.call("oldest apple")
    first = past.ask(command="one")
    branch = past.last
    past.answer(past.ask(command="two"), "second apple")
    past.last = branch
    past.answer(first, "first apple")
    past.call("late apple")
    past.rows[-2:] = reversed(past.rows[-2:])
    past.fold()
    assert recall("apple").startswith("4 items")


def test_a_refusal_is_the_users_only_where_the_host_says_so(past, recall):
    decided = {"failed": True, "permissionDecision": {}}
    live = Live()
    for words, more in (("Keep apples.", {"toolDenialKind": "user-rejected"}), ("Sell pears.", {})):
        name = "toolu_00" + live.call("mcp__shop__sell", REFUSED + words, failed=True)
        past.add("assistant", [{"type": "tool_use", "id": name, "name": "mcp__shop__sell"}])
        past.answer(name, REFUSED + words, **decided, **more)
    past.save()
    assert users_words(live.fold()) == ["Keep apples."]
    past.fold()
    assert ["the user said" in recall(word) for word in ("apples", "pears")] == [True, False]


def test_after_esc_the_fold_stands_and_the_prompt_that_set_it_off_is_gone(past, recall):
    past.call("apple")
    reply = past.add("assistant", [{"type": "text", "text": "Done."}])
    past.fold(kept=[reply, past.add("user", "Taken back: zebra.")])
    past.last = reply
    past.add("user", "Another.")
    assert recall("apple").startswith("1 item") and recall("zebra") == NOTHING
    past.fold()
    assert recall("zebra") == NOTHING


def test_a_compaction_may_name_a_row_that_was_never_written(past, recall):
    past.call("apple")
    kept, past.last = past.last, "never-written"
    past.fold(kept=[kept])
    assert recall("apple").startswith("1 item")


def test_so_may_one_that_keeps_no_row_and_a_fork_of_it(past, recall):
    past.call("apple")
    past.last = "never-written"
    past.fold()
    past.rows[-2]["compactMetadata"] = {"trigger": "auto"}
    past.call("later apple")
    fork = Transcript(str(uuid.uuid4()), past.rows[-4:-2])
    assert [recall("apple", of=each)[:6] for each in (past, fork)] == ["1 item"] * 2


def test_a_summary_from_here_names_the_last_row_that_it_leaves(past, recall):
    kept = past.last
    past.call("apple")
    past.last = kept
    past.fold(kept=[kept])
    boundary = past.rows[-2]
    boundary["compactMetadata"]["preservedMessages"]["anchorUuid"] = boundary["uuid"]
    assert recall("apple").startswith("1 item")


def test_a_fork_has_what_was_kept_once_and_not_the_prompt_that_esc_took_back(past, recall):
    reply = past.add("assistant", [{"type": "text", "text": "Apple."}])
    past.fold(kept=[reply, past.add("user", "Taken back: apple.")])
    past.save()
    fork = Transcript(
        str(uuid.uuid4()), [*past.rows[-2:], past.rows[1] | {"parentUuid": past.last}]
    )
    fork.fold()
    assert recall("apple", of=fork).startswith("1 item")


def test_a_fork_finds_its_parents_past_as_it_was_when_it_forked(past, recall):
    past.call("first apple")
    past.fold()
    past.call("second apple")
    past.fold()
    fork = Transcript(str(uuid.uuid4()), past.rows[-2:])
    fork.call("third apple")
    fork.fold()
    past.call("the parent's later apple")
    past.fold()
    parent = past.save()
    assert re.findall(r"(\w+) apple", recall("apple", of=fork)) == ["third", "second", "first"]
    parent.unlink()
    assert "no longer on disk" in recall("apple", of=fork)


def test_the_model_recalls_its_own_branch_and_an_agent_nothing(past):
    past.call("apple")
    past.fold()
    name = past.ask(RECALL, query="apple")
    past.last = None  # another process has rewound the same session to its start
    past.add("user", "Anew.")
    past.rows.append(past.rows.pop(-2))
    past.add("user", "And on.")
    past.save()
    asked = {"tool_use_id": name, "tool_input": {"query": "apple"}}
    assert "| apple" in call_hook("mod.recall", **asked)["text"]
    assert "answers no agent" in call_hook("mod.recall", **asked, agent_id="a1")["text"]
    assert [(r["by"], r["hits"]) for r in ledger("recall")] == [("model", 1), ("model", 0)]
    assert faults() == []


def test_a_person_is_told_what_is_missing(te, past, recall):
    assert "no transcript" in te("recall", "apple", status=1).output
    assert recall("build") == "Nothing has been folded or summarised in this conversation.\n"
    assert "Give WORDS" in te("recall", status=2).output
    assert "starts with 'zz'" in te("recall", "a", "--session", "zz", status=1).output
    past.fold()
    assert "has the id abc" in recall("--id", "abc")
    assert "Mend the build" in te("recall", "build").stdout
