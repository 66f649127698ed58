"""Every released command, flag, setting and JSON key is still there. More may be added."""

import pytest

from tests.contract import surface
from tests.contract.surface import RELEASES, frozen


def each(names_of):
    """Pairs of a release and one of its names."""
    return [(release, name) for release in RELEASES for name in names_of(release)]


@pytest.fixture(scope="module")
def commands():
    return surface.commands(surface.te_command())


def takes_as_much(released, now):
    return (
        now.get("takes_value") == released.get("takes_value")
        and now["required"] <= released["required"]
        and now["many"] >= released["many"]
        and ("choices" not in now or set(now["choices"]) >= set(released.get("choices", [None])))
    )


@pytest.mark.parametrize(("release", "name"), each(lambda r: frozen(r, "commands")))
def test_a_released_command_takes_its_arguments_and_flags(te, commands, release, name):
    released, now = frozen(release, "commands")[name], commands[name]
    for flag, about in released["flags"].items():
        assert takes_as_much(about, now["flags"][flag]), flag
    kept = len(released["arguments"])
    for about, present in zip(released["arguments"], now["arguments"][:kept], strict=True):
        assert takes_as_much(about, present)
    added = [about for flag, about in now["flags"].items() if flag not in released["flags"]]
    assert not any(about["required"] for about in added + now["arguments"][kept:])
    assert te(*name.split()[1:], "-h").stdout.startswith(f"Usage: {name} ")


@pytest.mark.parametrize(("release", "call"), each(lambda r: frozen(r, "keys")))
def test_a_json_output_has_its_keys_and_reads_the_stored_files_alike(te, sealed, release, call):
    surface.restore(release, sealed)
    printed = surface.output(te, sealed, call)
    now = surface.keys(printed)
    for key, kind in frozen(release, "keys")[call].items():
        if kind:
            assert now.get(key, "missing") == kind, key
        else:
            assert any(name == key or name.startswith((f"{key}.", f"{key}[")) for name in now), key
    figures, released = surface.figures(printed), frozen(release, "figures").get(call, {})
    assert {key: figures.get(key) for key in released} == pytest.approx(released)


@pytest.mark.parametrize(
    "name", sorted({name for _, name in each(lambda r: frozen(r, "keys")["config show"])})
)
def test_a_released_setting_is_read_and_set_by_its_name(te, name):
    name = name.removesuffix("[]")
    value = te("config", "get", name).stdout.removesuffix("\n")
    assert te("config", "set", name, value).stdout.startswith(f"{name} = ")
    assert te("config", "get", name).stdout == f"{value}\n"
