"""Every released function and class is at its import path, and takes the calls that it took."""

import functools
import importlib
import json
from pathlib import Path

import pytest

from tests.contract.names import parameters

RELEASED = json.loads((Path(__file__).parent / "released" / "names.json").read_text())


def takes_the_same_calls(released, now):
    """Parameters may gain defaults, and optional ones may follow the released ones."""

    def split(written):
        end = next((n for n, word in enumerate(written) if word[0] == "*"), len(written))
        return written[:end], [word for word in written[end:] if word != "*"]

    for old, new in zip(split(released), split(now), strict=True):
        kept = len(new) >= len(old) and all(
            b in (a, a + "=") for a, b in zip(old, new, strict=False)
        )
        if not (kept and all(word.endswith("=") or word[0] == "*" for word in new[len(old) :])):
            return False
    return True


@pytest.mark.parametrize("module", RELEASED)
def test_a_released_module_has_its_names_with_their_parameters(module):
    imported = importlib.import_module(module)
    for name, released in RELEASED[module].items():
        now = parameters(functools.reduce(getattr, name.split("."), imported))
        if released is not None:
            assert now is not None and takes_the_same_calls(released, now), (name, released, now)


@pytest.mark.parametrize(
    "now",
    [["b", "a="], ["a"], ["a", "b"], ["a", "c=", "b="], ["a", "*", "b="], ["a", "b=", "*", "c"]],
)
def test_a_break_of_the_parameters_is_noticed(now):
    assert takes_the_same_calls(["a", "b="], ["a=", "b=", "c=", "*", "d="])
    assert not takes_the_same_calls(["a", "b="], now)
