"""The governor's decisions, which the forecast calls too. Each value is worked out by hand."""

import pytest

from tests.support.hooks import write_settings
from tokeneconomizer.claude import models
from tokeneconomizer.governor import deferral, profiles, timing
from tokeneconomizer.governor.profiles import BALANCED, LEAN, LOSSLESS, Sizes
from tokeneconomizer.ledger.habits import Habits

OPUS, HAIKU = models.named("claude-opus-5-6"), models.named("claude-haiku-5-5")


@pytest.mark.parametrize(
    ("profile", "base", "model", "setbacks", "expected"),
    [
        (BALANCED, 40_000, "claude-opus-5-6", 0, (100_000, 80_000, 238_000)),
        (BALANCED, 40_000, "claude-opus-4-6", 0, (82_000, 68_000, 180_000)),  # reads at 0.1
        (BALANCED, 40_000, "claude-fable-5-2", 0, (125_000, 97_000, 320_000)),  # at 0.025
        (BALANCED, 40_000, "claude-opus-5-6", 2, (280_000, 200_000, 832_000)),
        (LEAN, 40_000, "claude-opus-5-6", 0, (85_000, 70_000, 195_000)),
        (LEAN, 5_000, "claude-opus-5-6", 0, (67_000, 67_000, 160_000)),  # the host's least
        (LOSSLESS, 40_000, "claude-opus-5-6", 0, None),
    ],
)
def test_thresholds(profile, base, model, setbacks, expected):
    assert timing.thresholds(profile, base, models.named(model), setbacks) == expected


@pytest.mark.parametrize(
    ("chosen", "model", "setbacks", "expected"),
    [
        (50_500, OPUS, 0, (90_500, 80_000, 238_000)),
        (50_500, models.named("claude-fable-5-2"), 0, (90_500, 90_500, 320_000)),
        (50_500, OPUS, 1, (141_000, 120_000, 436_000)),
        (1, OPUS, 0, (67_000, 67_000, 238_000)),
        (300_000, OPUS, 0, (340_000, 80_000, 478_000)),
        (30_000, HAIKU, 0, (70_000, 68_000, 90_000)),
        (100_000, HAIKU, 0, (140_000, 68_000, 238_000)),  # the user's choice wins over the price
    ],
)
def test_the_users_own_threshold(chosen, model, setbacks, expected):
    write_settings(f"[context]\ncompact_after = {chosen}")
    assert timing.thresholds(profiles.in_force(), 40_000, model, setbacks) == expected


def test_the_users_own_threshold_does_not_make_lossless_compact():
    write_settings('[context]\nprofile = "lossless"\ncompact_after = 50000')
    assert timing.thresholds(profiles.in_force(), 40_000, OPUS) is None


@pytest.mark.parametrize(
    ("base", "setbacks", "expected"),
    [
        (30_000, 0, (72_000, 67_000, 90_000)),
        (45_000, 0, (80_000, 73_000, 90_000)),
        (58_000, 1, (88_000, 88_000, 90_000)),
        (75_000, 0, (90_000, 90_000, 90_000)),
        # With no room below the dearer price, the profile's own thresholds hold.
        (58_000, 2, (226_000, 170_000, 618_000)),
        (76_000, 0, (118_000, 104_000, 216_000)),
        (120_000, 0, (162_000, 148_000, 260_000)),
    ],
)
def test_a_model_is_kept_below_the_size_from_which_it_costs_more(base, setbacks, expected):
    assert timing.thresholds(BALANCED, base, HAIKU, setbacks) == expected


@pytest.mark.parametrize(
    ("context", "at_prompt", "cold", "expected"),
    [
        (99, True, True, None),
        (100, True, True, "cold_cache"),
        (199, True, False, None),
        (200, True, True, "prompt"),
        (299, False, True, None),
        (300, False, False, "ceiling"),
    ],
)
def test_reasons(context, at_prompt, cold, expected):
    sizes = Sizes(at_prompt=200, when_cold=100, ceiling=300)
    assert timing.reason(sizes, context, at_prompt=at_prompt, cold=cold) == expected


def test_freeing_less_than_three_tenths_is_a_setback():
    assert [timing.is_setback(1_000, after) for after in (700, 701)] == [False, True]


def chosen(offered, habits, profile=BALANCED):
    return [*deferral.choose(profile, offered, habits, 0.1)]


def test_a_core_tool_is_never_deferred_however_large_and_unused():
    core = ["Bash", "Read", "Edit", "Write", "Grep", "Glob", "Skill", "ToolSearch", "ExitPlanMode"]
    offered = dict.fromkeys([*core, "Monitor"], 9_000)
    assert chosen(offered, Habits(sessions=100), LEAN) == ["Monitor"]


def test_a_tool_that_is_not_known_to_be_rare_needs_twenty_sessions():
    offered = {"Monitor": 900, "Workflow": 900}
    assert chosen(offered, Habits(sessions=19)) == ["Workflow"]
    assert chosen(offered, Habits(sessions=20)) == ["Monitor", "Workflow"]


def test_a_small_tool_and_one_that_over_a_quarter_of_sessions_call_stay_whole():
    offered = {"Small": 399, "Large": 400, "Rare": 900, "Usual": 900}
    assert chosen(offered, Habits(100, {"Rare": 25, "Usual": 26})) == ["Large", "Rare"]


def test_a_tool_stays_whole_where_loading_it_costs_more_than_deferring_avoids():
    # In sessions of one request, 4 in 5 spare a write of 1,000 tokens at 1.25: 1,000 in all.
    # The fifth pays a read of its context at 0.1 and 80 tokens at 5, so 46,000 breaks even.
    habits = Habits(100, {"Workflow": 20}, requests=1)
    assert chosen({"Workflow": 1_000}, habits._replace(context=45_900)) == ["Workflow"]
    assert chosen({"Workflow": 1_000}, habits._replace(context=46_100)) == []


def test_only_lean_defers_the_agent_tool():
    assert [chosen({"Agent": 2_000}, Habits(), each) for each in (BALANCED, LEAN)] == [
        [],
        ["Agent"],
    ]
