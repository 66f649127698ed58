"""What the stored files of 235a96a show, and those of other releases do not."""

import pytest

from tests.contract import surface


@pytest.fixture(autouse=True)
def stored(sealed):
    surface.restore("235a96a", sealed)


def test_undoing_the_trims_gives_back_the_hosts_settings_byte_for_byte(te, sealed):
    te("trim", "--undo")
    assert (sealed / "home" / ".claude" / "settings.json").read_bytes().decode() == (
        '\ufeff{\r\n\t"model": "sonnet",\r\n\t"permissions": {"deny": ["Bash(rm *)"]}\r\n}'
    )


def test_a_fetch_run_keeps_its_methods(te, sealed):
    methods = surface.output(te, sealed, "bench rescore runs/fetch")["methods"]
    assert {method["name"] for method in methods} == {"curl", "filter"}
