"""On parsed values alone: nothing here connects."""

from types import SimpleNamespace

import pytest

from tokeneconomizer.base.errors import Fault
from tokeneconomizer.local.models.address import current, parse


@pytest.mark.parametrize(
    ("written", "meant", "here"),
    [
        ("", "http://127.0.0.1:11434", True),
        (":8080", "http://127.0.0.1:8080", True),
        ("0.0.0.0", "http://127.0.0.1:11434", True),
        (' " localhost:99 " ', "http://localhost:99", True),
        ("'HTTP://0.0.0.0:99/'", "http://127.0.0.1:99", True),
        ("::1", "http://[::1]:11434", True),
        ("[::]:99", "http://[::1]:99", True),
        ("192.0.2.1", "http://192.0.2.1:11434", False),
        ("box.invalid", "http://box.invalid:11434", False),
        ("http://box.invalid/ollama/api", "http://box.invalid:80/ollama", False),
        ("https://box.invalid/v1/chat/completions", "https://box.invalid:443/v1", False),
    ],
)
def test_every_spelling_is_taken(written, meant, here):
    address = parse(written, "OLLAMA_HOST")
    assert (str(address), address.is_this_machine) == (meant, here)


@pytest.mark.parametrize(
    "written", ["a:b", "a:99999", "a:0", "ftp://a", "a b", "me:secret@a", "[a"]
)
def test_a_bad_address_is_refused_without_being_repeated(written):
    with pytest.raises(Fault, match="OLLAMA_HOST is not an address") as raised:
        parse(written, "OLLAMA_HOST")
    assert "secret" not in str(raised.value)


def test_the_key_is_not_shown():
    address = parse(":99", "routing.server", "secret")
    assert address.key == "secret" and "secret" not in f"{address} {address!r}"


@pytest.mark.parametrize("key", ["", "a\r\nX-Other: b", "clé"])
def test_a_key_that_no_header_can_hold_is_refused(monkeypatch, key):
    monkeypatch.setenv("MY_KEY", key)
    with pytest.raises(Fault, match="holds no key"):
        current(SimpleNamespace(server=":99", api_key_variable="MY_KEY"))
