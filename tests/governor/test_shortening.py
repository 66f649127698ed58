"""Shorter listings, pointers to skills and thin line numbers, as plain texts."""

import json
import time

import pytest

from tests.governor.test_governing import MODEL, plan, write_transcript
from tests.support.governed import write_skill
from tests.support.hooks import call_hook, faults, ledger
from tokeneconomizer.claude import listings
from tokeneconomizer.claude.transcript import recent
from tokeneconomizer.claude.transcript.prefix import SERVER, SKILL, Piece
from tokeneconomizer.governor import rereads, shortening, skill_pointer, thinning

MORE = " and then it goes on for a good while" * 12
OTHER = "00000000-0000-4000-8000-0000000000"


@pytest.mark.parametrize(
    ("text", "clause"),
    [
        (f"Reviews the current diff for bugs. Then{MORE}", "Reviews the current diff for bugs…"),
        (
            f"Lints, fixes and formats a project (all of it){MORE}",
            "Lints, fixes and formats a project…",
        ),
        (
            f"Edits the project's files, e.g. app.json: yes{MORE}",
            "Edits the project's files, e.g. app.json…",
        ),
        ("表" * 40 + "。" + "表" * 40, "表" * 40 + "…"),
        ("x" * 500, "x" * 120 + "…"),
        (
            "Reviews the current diff for bugs. Quickly.",
            "Reviews the current diff for bugs. Quickly.",
        ),
    ],
)
def test_the_first_clause(text, clause):
    assert shortening.first_clause(text) == clause


def shortened(listing, builtin, **facts):
    commands = [{"name": name, "source": "builtin"} for name in builtin]
    told = {"commands": commands, "read_permission": "allow", "model": MODEL} | facts
    return call_hook("mod.skills", text=listing, **told).get("text")


def test_no_skill_is_taken_for_part_of_the_one_before_it():
    rest = f"- my skill: Of a folder with a space{MORE}\n- bare"
    listing = (
        f"Skills:\n\n- loop: Runs a prompt again and again and again,{MORE}\n- in steps\n{rest}"
    )
    plan()
    short = shortened(listing, ["loop"])
    assert short.startswith(
        f"Skills:\n\n- loop: Runs a prompt again and again and again…\n{rest}\n"
    )
    assert faults() == []


def test_a_listing_that_the_host_asks_about_again_is_left_as_it_was():
    plan()
    listing = f"- loop: Runs a prompt again and again and again,{MORE}"
    assert shortened(listing, []) is None
    assert shortened(listing, ["loop"]) is None
    short = shortened(listing.replace("loop", "run"), ["run"])
    assert shortened(short + MORE * 3, ["run"]) is None


def test_nothing_is_shortened_where_the_rest_could_not_be_read():
    listing = f"- loop: Runs a prompt again and again and again,{MORE}"
    assert shortened(listing, ["loop"], read_permission="ask") is None
    assert shortened(listing, ["loop"]) is not None


def test_a_fork_is_credited_with_its_parents_listing():
    plan()
    shortened(f"- loop: Runs a prompt again and again and again,{MORE * 2}", ["loop"])
    plan(session_id=f"{OTHER}99", context=30_000)
    parents, forks = ledger("guard")
    assert (forks["session"], forks["tokens"]) == (f"{OTHER}99", parents["tokens"])


def write_sessions(count, *rows):
    for number in range(count):
        write_transcript(*rows, session=f"{OTHER}{number:02}")


def test_a_skill_beside_the_project_is_the_projects_and_a_plugins_is_not(sealed):
    names = ["added", "own", "kit:one"]
    listing = "\n".join(f"- {name}: Does a thing that takes long,{MORE}" for name in names)
    write_sessions(20, {"attachment": {"type": "skill_listing", "content": listing}})
    write_skill(sealed / "home" / ".claude", "own", "It.")
    commands = [{"name": n, "source": "plugin" if ":" in n else "user"} for n in names]
    short = listings.skills(shortened(listing, [], commands=commands).partition("\n\n")[0])
    assert [name for name, entry in short.items() if MORE in entry] == ["added"]


def test_a_skill_is_the_users_under_a_bundled_name_and_named_without_its_plugin(sealed):
    names = ["loop", "kit:one", "kit:two"]
    listing = "\n".join(f"- {name}: Does a thing that takes long,{MORE}" for name in names)
    write_sessions(20, {"attachment": {"type": "skill_listing", "content": "- kit:one\n- kit:two"}})
    write_skill(sealed / "home" / ".claude", "loop", "It.")
    (sealed / "work" / "CLAUDE.md").write_text("Always run /two first.")
    short = listings.skills(shortened(listing, ["loop"]).partition("\n\n")[0])
    assert [name for name, entry in short.items() if MORE in entry] == ["loop", "kit:two"]


def test_a_server_with_a_tool_at_hand_or_with_none_keeps_its_instructions():
    names = ["mail", "eager", "no tools"]
    blocks = [
        f"## {n}\nUse the {n} server with much care.\n\n## Limits of {n}\n{MORE}" for n in names
    ]
    write_sessions(20, {"attachment": {"type": "mcp_instructions_delta", "addedNames": names}})
    tools = ["mcp__mail__send", "mcp__eager__find", "mcp__eager__get"]
    told = {"tools": tools, "deferred": tools[:2], "read_permission": "allow", "model": MODEL}
    short = call_hook("mod.servers", text="\n\n".join(["# MCP", *blocks]), **told)["text"]
    assert short.startswith("# MCP\n\n## mail\nUse the mail server with much care… ")
    assert short.endswith(".txt\n\n" + "\n\n".join(blocks[1:]))
    called = call_hook("PostToolBatch", tool_calls=[{"tool_name": tools[0]}])
    assert blocks[0] in called["hookSpecificOutput"]["additionalContext"]


def test_the_latest_sessions_are_read_on_from_where_they_ended_and_count_only_when_whole():
    listed = {"attachment": {"type": "skill_listing", "names": ["ship"], "content": "- ship"}}
    write_sessions(2, listed)
    assert recent.read("", time.monotonic() - 1) == ({}, set())
    assert recent.read(f"{OTHER}00", time.monotonic() + 60) == ({Piece(SKILL, "ship"): 1}, set())
    use = {"type": "assistant", "message": {"content": [{"type": "tool_use", "name": "mcp__a__b"}]}}
    with open(write_transcript(listed, session=f"{OTHER}01"), "a") as file:
        file.write(json.dumps(use) + "\n")
    found = recent.read("", time.monotonic() + 60)
    assert found == ({Piece(SKILL, "ship"): 2}, {Piece(SERVER, "a")})


@pytest.mark.parametrize(
    ("earlier", "sent", "is_same"),
    [
        ("Ship.\n\nARGUMENTS: old", "Ship.\n\nARGUMENTS: new", True),
        ("Ship.\n\nARGUMENTS: old\n", "Ship.\n\nARGUMENTS: new", True),
        ("Ship.", "Ship.\n\nARGUMENTS: new", True),
        ("Ship old, tag old.", "Ship new, tag new.", True),
        ("Ship.\n\nARGUMENTS: old", "Ship, edited.\n\nARGUMENTS: new", False),
        ("On main. Ship old.", "On next. Ship new.", False),  # a command's output in the text
        ("Ship anything.", "Ship new.", False),
        ("Ship.\n\nARGUMENTS: old\nAnd more.", "Ship.\n\nARGUMENTS: new", False),
    ],
)
def test_a_pointer_stands_only_for_the_same_text(earlier, sent, is_same):
    calls = [("ship", "old"), ("ship", "new")]
    pointer = skill_pointer.pointer(sent, [earlier], calls, calls[1:])
    assert (bool(pointer), pointer.endswith("\nnew")) == (is_same, is_same)


def test_a_pointer_never_guesses_whose_arguments_it_has():
    sent = "Take care with production.\n\nARGUMENTS: dev"
    calls = [("ship", "dev"), ("ship", "production"), ("ship", "dev")]
    assert skill_pointer.pointer(sent, [sent], calls, calls[2:]).endswith("\ndev")
    assert skill_pointer.pointer(sent, [sent], calls, calls[1:]) == ""


def test_thinning_changes_only_the_numbers_of_a_numbered_result():
    assert thinning.thin("9\t1\ta\n10\t2\tb\n11\t\n12\t3\tc") == "9\t1\ta\n10\t2\tb\n\t\n\t3\tc"
    assert thinning.thin("A table:\n1\tone") == "A table:\n1\tone"


def test_a_thin_read_is_known_again_after_a_fold():
    lines = [f"\tthe line of the number {n * n}" for n in range(2_000)]
    read = "\n".join(f"{n}\t{line}" for n, line in enumerate(lines, 1))
    assert rereads.marks([thinning.thin(read)])[1:] == rereads.marks([read])[1:] != []
