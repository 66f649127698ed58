from tokeneconomizer.guard import handoff


def test_the_released_handoff_is_written_as_before():
    work = handoff.Work("/shop")
    work.prompted("build it")
    work.edited("/shop/cart.py")
    work.ran("pytest", failed=True)
    work.ran("pytest", failed=False)
    text, names_path = handoff.write(work, "go on", "/whole")
    assert text.split("\n")[1:] == [
        "Task: build it",
        "Files changed: cart.py",
        "Last failing command (passed since): pytest",
        "The user's held prompt, not yet answered: go on",
    ]
    assert (names_path, handoff.MAX_BYTES) == (False, 1_250)
