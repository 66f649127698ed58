"""A fixed coding session of 20 tool calls: fix a bug, add a feature, tidy up and commit."""

from tests.support import trials
from tests.support.metered import results_of, step_of
from tests.support.scripted_claude import say, tool

PROMPT = "Fix the failing discount test, add free shipping from 50 euros, and commit."
CHECK = "pytest -q && ruff check . && git diff --quiet HEAD && grep -q 5000 shop/shipping.py"
GOODS = ("apples", "barley", "cheese", "dates", "eggs", "flour", "grapes", "honey")

_CART = '''"""Totals, in cents."""


def subtotal(prices):
    return sum(prices)


def discounted(cents, percent):
    if percent >= 100:
        return cents
    return cents - cents * percent // 100
'''
_SHIPPING = '''"""What delivery costs, in cents."""

FLAT_RATE = 490


def shipping(cents):
    return FLAT_RATE
'''
_CART_TESTS = """import pytest

from shop.cart import discounted, subtotal


@pytest.mark.parametrize("count", range(40))
def test_subtotal_adds_the_prices(count):
    assert subtotal([10] * count) == 10 * count


@pytest.mark.parametrize("percent", range(0, 101, 5))
def test_discount_takes_off_the_percentage(percent):
    assert discounted(100, percent) == 100 - percent
"""
_SHIPPING_TESTS = """import os

import pytest

from shop.shipping import shipping


@pytest.mark.parametrize("cents", range(0, 10_000, 500))
def test_shipping_is_free_from_fifty_euros(cents):
    assert shipping(cents) == (0 if cents >= 5000 else 490)
"""


def write_project(folder):
    files = {
        ".gitignore": "__pycache__\n",
        "pytest.ini": "[pytest]\npythonpath = .\n",
        "ruff.toml": '[lint]\nselect = ["E", "F"]\n',
        "shop/cart.py": _CART,
        "shop/shipping.py": _SHIPPING,
        "tests/test_cart.py": _CART_TESTS,
    }
    trials.commit(folder, files)
    for good in GOODS:
        trials.commit(folder, {f"shop/{good}.py": f'NAME = "{good}"\nCENTS = 120\ndiscount = 0\n'})


def steps(top):
    def bash(command):
        return tool("Bash", command=command)

    def read(name):
        return tool("Read", file_path=f"{top}/{name}")

    def edit(name, old, new):
        return tool("Edit", file_path=f"{top}/{name}", old_string=old, new_string=new)

    identity = "-c user.name=Fixture -c user.email=fixture@example.invalid"
    return [
        bash("pwd && ls -R"),
        bash("git log -n 9"),
        bash("pytest -v"),
        bash("grep -rn discount --include='*.py' ."),
        read("shop/cart.py"),
        read("tests/test_cart.py"),
        edit("shop/cart.py", "        return cents\n", "        return 0\n"),
        bash("pytest -q"),
        read("shop/shipping.py"),
        tool("Write", file_path=f"{top}/tests/test_shipping.py", content=_SHIPPING_TESTS),
        bash("pytest tests/test_shipping.py"),
        edit("shop/shipping.py", "return FLAT_RATE", "return 0 if cents >= 5000 else FLAT_RATE"),
        bash("pytest -v"),
        bash("ruff check ."),
        edit("tests/test_shipping.py", "import os\n\n", ""),
        bash("ruff check ."),
        bash("git status"),
        bash("git diff"),
        bash("pytest"),
        bash(f"git add -A && git {identity} commit -m 'Fix the discount, and ship for free'"),
    ]


def model(request):
    results = results_of(request)
    script = steps(results[0].split("\n")[0] if results else "")
    return [*script, say("Fixed, added and committed.")][step_of(request)]
