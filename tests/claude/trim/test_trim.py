import json

import pytest

from tests.support.history import START, Session
from tokeneconomizer.base import files
from tokeneconomizer.claude.transcript import prefix
from tokeneconomizer.claude.trim import changes, trims
from tokeneconomizer.claude.trim.trims import DENY, SERVERS, SKILLS, Entry
from tokeneconomizer.cli import reading
from tokeneconomizer.ledger import append

CORE = ("Bash", "Read", "Edit", "Write", "Grep", "Glob", "ExitPlanMode", "AskUserQuestion")
TOOLS = dict.fromkeys([*CORE, "ToolSearch", "Skill"], 900)
TOOLS |= {"Workflow": 6_000, "Agent": 5_000, "mcp__my_wiki__page": 700}
SKILL_SIZES = {"deploy": 400, "dataviz": 1_400, "kit:lint": 200}
UNUSED = {"Workflow", "Agent", "my_wiki", "deploy", "dataviz"}
ORIGINALS = {
    "none": None,
    "empty": b"",
    "compact": b'{"model":"opus","permissions":{"allow":["Bash(ls)"],"deny":[]}}',
    "windows": '\ufeff{\r\n\t"env": {"NAME": "é"}\r\n}\r\n\r\n'.encode(),
    "own entries": b'{"permissions": {"deny": ["Agent"]}, "skillOverrides": {"deploy": "on"}}\n',
}


@pytest.fixture
def file(config):
    return config / "settings.json"


def new_session(config, tools=TOOLS, **options):
    session = Session(config, **options).offer(tools, SKILL_SIZES)
    session.attach(type="mcp_instructions_delta", addedNames=["my wiki"], addedBlocks=["x" * 99])
    session.attach(type="deferred_tools_delta", addedNames=["CronList"], addedLines=["CronList"])
    return session.prompt().reply()


@pytest.fixture(autouse=True)
def history(config):
    return [new_session(config).save() for _ in range(20)]


def proposed(te, *options):
    return {
        each["name"]: each for each in json.loads(te("trim", "--json", *options).stdout)["proposed"]
    }


def test_by_default_it_shows_sizes_and_the_diff_and_changes_nothing(te, file):
    sizes = {name: each["bytes"] for name, each in proposed(te).items()}
    assert sizes == {
        "Workflow": 6000,
        "Agent": 5000,
        "dataviz": 1400,
        "my_wiki": 800,
        "deploy": 400,
    }
    shown = te("trim").stdout
    assert '+      "Workflow",' in shown and "~1,500" in shown and "kit:lint" in shown
    assert not file.exists()


def test_it_needs_enough_sessions_and_subagents_are_none(te, file, history, config):
    history[0].unlink()
    Session(config).subagent().prompt().reply().save()
    Session(config).prompt("/tokeneconomizer usage").save()
    assert "19 sessions" in te("trim").stdout
    assert "--min-sessions" in te("trim", "--apply", status=1).stderr
    assert not file.exists() and not proposed(te)
    assert set(proposed(te, "--min-sessions", "19")) == UNUSED


def test_what_is_new_or_long_gone_is_not_proposed(te, config):
    new_session(config, TOOLS | {"Fresh": 900}, start=START + 99).save()
    for _ in range(20):
        new_session(config, TOOLS | {"Gone": 900}, start=START - 99).save()
    assert set(proposed(te)) == UNUSED
    assert "too few sessions: Fresh" in te("trim").stdout


USES = {
    "tool": ("Workflow", lambda s: s.call("Workflow")),
    "old name": ("Agent", lambda s: s.call("Task")),
    "skill": ("deploy", lambda s: s.call("Skill", skill="/deploy")),
    "typed": ("deploy", lambda s: s.prompt("<command-name>/deploy</command-name>")),
    "mentioned": ("deploy", lambda s: s.prompt("test it, then /deploy.")),
    "server": ("my_wiki", lambda s: s.call("mcp__my_wiki__another")),
    "resource": ("my_wiki", lambda s: s.call("ReadMcpResourceTool", server="my wiki")),
    "mention": ("my_wiki", lambda s: s.attach(type="mcp_resource", server="my wiki")),
    "prompt": ("my_wiki", lambda s: s.prompt("<command-name>/mcp__my_wiki__x</command-name>")),
}


@pytest.mark.parametrize("how", USES)
def test_one_use_is_enough_to_keep_it(te, config, how):
    name, use = USES[how]
    use(new_session(config)).save()
    assert set(proposed(te)) == UNUSED - {name}


def test_use_by_a_subagent_or_a_hook_or_in_a_deleted_transcript_counts(te, config, file):
    Session(config).subagent().prompt().call("Skill", skill="dataviz").save()
    append.append([append.new_record("tool_output", tool="Workflow")])
    (config / ".claude.json").write_text('{"skillUsage": {"deploy": {"usageCount": 1}}}')
    hook = {"type": "mcp_tool", "server": "my wiki", "tool": "page"}
    file.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))
    assert set(proposed(te)) == {"Agent"}


def test_keep_spares_a_name(te):
    assert set(proposed(te, "--keep", "agent", "--keep", "my wiki")) == UNUSED - {
        "Agent",
        "my_wiki",
    }


def test_a_mistyped_keep_applies_nothing(te, file):
    assert "--keep Agnet names no" in te("trim", "--apply", "--keep", "Agnet", status=1).output
    assert not file.exists()


def test_without_a_recorded_prefix_it_says_unknown(te, config, history):
    for path in history:
        path.unlink()
        Session(config).prompt().reply().save()
    assert "unknown" in te("trim", "--apply").stdout
    assert changes.in_force() == []


@pytest.mark.parametrize("undo", [("trim", "--undo"), ("uninstall",)])
@pytest.mark.parametrize("original", ORIGINALS.values(), ids=ORIGINALS)
def test_undo_restores_the_file_byte_for_byte(te, file, original, undo):
    if original is not None:
        file.write_bytes(original)
    te("trim", "--apply", "--keep", "Workflow")
    shown = te("trim", "--apply").stdout
    assert all(text in shown for text in ("by hand", "TE_DISABLE", '"Workflow"', '"dataviz"'))
    applied = file.read_bytes()
    assert json.loads(applied)["deniedMcpServers"] == [{"serverName": "my wiki"}]
    assert "Nothing to trim" in te("trim", "--apply").stdout
    assert file.read_bytes() == applied
    te(*undo)
    assert (file.read_bytes() if file.exists() else None) == original
    assert changes.in_force() == []
    assert "no trims" in te("trim", "--undo").stdout


@pytest.mark.parametrize("order", [1, -1])
def test_uninstall_takes_back_hooks_and_trims_in_either_order(te, file, order):
    file.write_bytes(ORIGINALS["compact"])
    for command in [("install",), ("trim", "--apply")][::order]:
        te(*command)
    te("uninstall")
    assert file.read_bytes() == ORIGINALS["compact"]


def test_after_an_edit_only_its_own_entries_go(te, file):
    file.write_text('{"permissions": {"deny": ["Agent"]}, "deniedMcpServers": []}')
    te("trim", "--apply")
    assert Entry(DENY, "Agent") not in changes.in_force()
    edited = json.loads(file.read_text()) | {"model": "opus"}
    edited["permissions"]["deny"].append("WebFetch")
    edited["skillOverrides"]["deploy"] = "off"
    file.write_text(json.dumps(edited))
    assert Entry(SKILLS, "deploy") not in changes.in_force()
    te("trim", "--undo")
    assert json.loads(file.read_text()) == {
        "permissions": {"deny": ["Agent", "WebFetch"]},
        "deniedMcpServers": [],
        "skillOverrides": {"deploy": "off"},
        "model": "opus",
    }


@pytest.mark.parametrize(
    "text",
    ["{", "[]", '{"permissions": []}', '{"permissions": {"deny": "x"}}', '{"skillOverrides": 1}'],
)
def test_invalid_settings_are_left_untouched(te, file, text):
    file.write_text(text)
    assert "untouched" in te("trim", "--apply", status=1).stderr
    assert file.read_text() == text
    assert changes.in_force() == []


def test_undo_on_invalid_settings_can_be_tried_again(te, file):
    te("trim", "--apply")
    applied = file.read_bytes()
    file.write_bytes(applied + b",")
    te("trim", "--undo", status=1)
    file.write_bytes(applied)
    te("trim", "--undo")
    assert not file.exists()


def test_a_failed_write_claims_nothing(te, file, monkeypatch):
    write = files.write_atomic

    def full_disk(path, data, **options):
        if str(path) == str(file):
            raise OSError(28, "No space left on device", str(path))
        write(path, data, **options)

    monkeypatch.setattr(files, "write_atomic", full_disk)
    te("trim", "--apply", status=1)
    file.write_text('{"permissions": {"deny": ["Workflow"]}}')
    assert changes.in_force() == []


@pytest.mark.parametrize("record", ['{"v": 1}', '{"v": 2, "files": {}}'])
def test_a_damaged_or_newer_record_is_named(te, sealed, record):
    te("trim", "--apply")
    (sealed / "te" / "trims.json").write_text(record)
    assert "trims.json" in te("trim", "--undo", status=1).stderr


def test_history_that_was_not_all_read_is_never_applied(te, file, monkeypatch):
    monkeypatch.setenv("TE_IN_HOOK", "1")
    monkeypatch.setattr(reading, "SECONDS_IN_HOOK", 0)
    assert "PARTIAL" in te("trim").stdout
    assert "not all history" in te("trim", "--apply", status=1).stderr
    assert not file.exists()


def test_nothing_is_applied_while_a_transcript_cannot_be_opened(te, file, config, monkeypatch):
    locked, opened = str(new_session(config).call("Workflow").save()), open

    def refuse_one(path, *args, **options):  # permissions would not stop root
        if path == locked:
            raise PermissionError(13, "Permission denied", path)
        return opened(path, *args, **options)

    monkeypatch.setattr("builtins.open", refuse_one)
    te("trim", "--apply", status=1)
    assert not file.exists()


def test_an_entry_that_the_user_added_meanwhile_stays_the_users(file):
    file.write_text('{"permissions": {"deny": ["Agent"]}}')
    changes.apply([Entry(DENY, "Agent"), Entry(DENY, "Workflow")])
    assert changes.undo() == [Entry(DENY, "Workflow")]


def test_entries_go_into_and_out_of_any_settings_object():
    entries = [Entry(DENY, "Workflow"), Entry(SKILLS, "deploy"), Entry(SERVERS, "wiki")]
    settings = {"model": "opus"}
    assert trims.add(settings, entries) == entries
    assert trims.add(settings, entries) == []
    assert trims.remove(settings, entries) == entries
    assert settings == {"model": "opus"}


def test_a_name_that_would_be_a_wider_rule_gets_no_entry():
    assert trims.entries_for(prefix.of_tool("mcp__*__x")) == []
    assert trims.entries_for(prefix.of_tool("Bash(*)")) == []


def test_a_description_that_looks_like_an_entry_belongs_to_its_skill():
    content = "- a: one\n- note: of a\n- a-b\n- c: three"
    listing = {"type": "skill_listing", "content": content, "names": ["a", "a-b", "c"]}
    offer = prefix.Prefix()
    offer.take({"type": "attachment", "attachment": listing})
    assert {piece.name: size for piece, size in offer.sizes().items()} == {
        "a": 22,
        "a-b": 6,
        "c": 11,
    }
