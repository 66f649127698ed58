"""The table of mechanisms, and what is derived from it."""

import json

import pytest

from tests.support.hooks import SESSION, call_hook, faults, ledger, write_settings
from tokeneconomizer import mechanisms
from tokeneconomizer.governor import state
from tokeneconomizer.hook import session
from tokeneconomizer.ledger import append

EVERYWHERE = {"deferral", "compression", "web", "routing", "cold_cache", "loops", "facts"}
EVERYWHERE |= {"trims", "pace", "keep_warm", "skill_pointer", "agent_deferral", "stagger"}
BALANCED = EVERYWHERE | {"compaction", "carry_over", "summary_guidance", "listings"}
LEAN = BALANCED | {"brief", "low_effort", "cheap_explore", "thin_numbers"}


def in_force(profile="", host=None):
    return {name for name in mechanisms.BY_NAME if mechanisms.in_force(name, profile, host)}


def test_what_each_profile_has_by_default():
    assert in_force("lossless") == EVERYWHERE
    assert in_force("balanced") == in_force() == BALANCED
    assert in_force("lean") == LEAN


@pytest.mark.parametrize(
    ("setting", "value", "name"),
    [
        ("context.defer_tools", "false", "deferral"),
        ("context.compact", "false", "compaction"),
        ("context.carry_over", "false", "carry_over"),
        ("context.guide_summary", "false", "summary_guidance"),
        ("context.brief", "false", "brief"),
        ("context.short_listings", "false", "listings"),
        ("context.skill_pointer", "false", "skill_pointer"),
        ("context.low_effort", "false", "low_effort"),
        ("context.thin_numbers", "false", "thin_numbers"),
        ("agents.defer_tools", "false", "agent_deferral"),
        ("agents.stagger", "false", "stagger"),
        ("agents.cheap_explore", "false", "cheap_explore"),
        ("cache.keep_warm", "false", "keep_warm"),
        ("cache.lifetime", "5m", "lifetime"),
        ("compression.enabled", "false", "compression"),
        ("web.enabled", "false", "web"),
        ("routing.mode", "off", "routing"),
        ("cold_cache.warn", "false", "cold_cache"),
        ("loops.enabled", "false", "loops"),
        ("facts.enabled", "false", "facts"),
        ("limits.warn", "false", "pace"),
        ("budget.daily_tokens", "5", "budget"),
    ],
)
def test_a_switch_changes_its_own_mechanism_alone(te, setting, value, name):
    before = in_force("lean")
    te("config", "set", setting, value)
    assert in_force("lean") ^ before == {name}


@pytest.mark.parametrize(
    ("layer", "names"),
    [
        ({"env": {"ENABLE_TOOL_SEARCH": "false"}}, "deferral agent_deferral"),
        ({"permissions": {"deny": ["ToolSearch"]}}, "deferral agent_deferral"),
        ({"autoCompactWindow": 500_000}, "compaction"),
        ({"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}, "compaction agent_deferral cheap_explore"),
        ({"promptCacheTtl": "1h"}, "lifetime"),
        ({"env": {"ENABLE_PROMPT_CACHING_1H": "1"}}, "lifetime"),
        ({"env": {"CLAUDE_CODE_PROMPT_CACHE_TTL": "1h", "TE_LIFETIME": "1h"}}, "lifetime"),
        ({"env": {"CLAUDE_CODE_EFFORT_LEVEL": "medium"}}, "low_effort"),
        ({"modelSettings": {"opus": {"effortLevel": "medium"}}}, "low_effort"),
        ({"modelSettings": {"haiku": {"effortLevel": "medium"}}}, ""),
        ({"env": {"CLAUDE_CODE_SUBAGENT_MODEL": "opus"}}, "cheap_explore"),
    ],
)
def test_what_the_host_is_set_to_can_stand_in_the_way(layer, names):
    write_settings('[cache]\nlifetime = "5m"')
    host = mechanisms.HostSetup(layers=[layer], model="opus")
    assert in_force("lean") - in_force("lean", host) == set(names.split())


def test_every_line_of_a_receipt_and_every_need_is_in_the_table():
    assert {each.line for each in mechanisms.ALL} - {""} == mechanisms.LINES.keys() - {"unknown"}
    assert {each.needs for each in mechanisms.ALL} - {""} <= mechanisms.BY_NAME.keys()


def test_a_name_that_is_not_in_the_table_is_a_fault_and_tells_the_model_nothing(monkeypatch):
    monkeypatch.setattr(session, "handle", lambda call: call.tell_model("pnigs", "sent", "text"))
    assert call_hook("SessionStart", source="startup") == {}
    assert (faults(), ledger("guard")) == (["unknown_mechanism"], [])


def test_the_doctor_names_what_is_on_and_the_switch_of_what_is_off(te, host_version):
    host_version("2.1.358")
    write_settings("[context]\ncarry_over = false\ncompact = false")
    state.save(SESSION, state.GovernorState(deferred={"Workflow": 1}, shortens_listings=True))
    append.append([append.new_record("window", session=SESSION, model="opus")])
    findings = json.loads(te("doctor", "--json", status=1).output)["findings"]
    assert [f["text"] for f in findings if f["check"] == "governor"] == [
        "Profile balanced: deferral of rare tools, shorter listings, pointers to skills, "
        "deferral in subagents, staggering of agents, pinging, guidance of summaries.",
        "Folding is off, because context.compact is off.",
        "Carry-over is off, because context.carry_over is off.",
    ]
