"""The governor's decisions, which the forecast calls too. Each value is worked out by hand."""

import pytest

from tokeneconomizer.claude.models import Model
from tokeneconomizer.governor import deferral, timing
from tokeneconomizer.governor.profiles import BALANCED, LEAN, LOSSLESS, Sizes
from tokeneconomizer.ledger.habits import Habits


@pytest.mark.parametrize(
    ("profile", "base", "read_weight", "setbacks", "expected"),
    [
        (BALANCED, 40_000, 0.1, 0, (130_000, 110_000, 180_000)),
        (BALANCED, 40_000, 0.2, 0, (130_000, 110_000, 180_000)),  # dear reads lower nothing
        (BALANCED, 40_000, 0.025, 0, (220_000, 180_000, 320_000)),
        (BALANCED, 40_000, 0.1, 2, (400_000, 320_000, 600_000)),
        (BALANCED, 5_000, 0.1, 0, (100_000, 100_000, 145_000)),  # the least context
        (LEAN, 5_000, 0.1, 0, (80_000, 80_000, 115_000)),
        (LEAN, 40_000, 0.1, 0, (110_000, 90_000, 150_000)),
        (LOSSLESS, 40_000, 0.1, 0, None),
        (BALANCED, 40_000, 0, 0, None),  # carrying is free
    ],
)
def test_thresholds(profile, base, read_weight, setbacks, expected):
    assert timing.thresholds(profile, base, Model(cache_read=read_weight), setbacks) == expected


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
