"""Small projects for the real tools to run in."""


def write_pytest_suite(folder, tests, *, last_fails=False):
    (folder / "test_orders.py").write_text(
        "import pytest\n\n"
        f"@pytest.mark.parametrize('number', range({tests}))\n"
        "def test_order_total_includes_the_discount(number):\n"
        f"    assert number != {tests - 1 if last_fails else -1}, 'the total is off'\n"
    )
