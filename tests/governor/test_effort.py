import pytest

from tests.support.governed import MODEL
from tests.support.hooks import call_hook


@pytest.mark.parametrize(
    ("reason", "has_failed", "effort"),
    [
        ("answer", False, "low"),
        ("answer", True, None),
        ("aborted", False, None),
        ("error", False, None),
    ],
)
def test_only_a_turn_after_one_that_went_well_is_lowered(monkeypatch, reason, has_failed, effort):
    monkeypatch.setenv("TE_PROFILE", "lean")
    call_hook("mod.turn_end", reason=reason, has_failed=has_failed)
    assert call_hook("mod.turn", model=MODEL, effort="medium", settings={}).get("effort") == effort
    assert call_hook("mod.turn", model=MODEL, effort="high", settings={}) == {}
