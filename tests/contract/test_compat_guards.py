from tokeneconomizer.guard import facts


def test_observe_still_learns():
    known, waiting = facts.observe([], {}, "python a.py", "sh: python: not found", succeeded=False)
    known, waiting = facts.observe(known, waiting, "python3 a.py", "ok", succeeded=True)
    assert (facts.briefing(known), waiting) == (
        "tokeneconomizer: here use `python3`, not `python`.",
        {},
    )
