import json

import pytest

from tests.support.hooks import SESSION, ledger
from tests.support.transcripts import (
    OTHER_SESSION,
    cost_state,
    report,
    response,
    times,
    totals,
    write,
)
from tokeneconomizer.ledger import append


@pytest.fixture
def laptop(te, sealed, monkeypatch):
    """Another machine's TE_HOME. Both machines have seen one response, this one only its start."""
    shared = response(0)
    with monkeypatch.context() as patch:
        patch.setenv("TE_HOME", str(sealed / "laptop"))
        path = write([shared, response(1), cost_state(3)])
        append.append([append.new_record("prompt", session=SESSION, outcome="BYPASS")])
        te("usage")
    path.unlink()
    shared["message"]["usage"]["output_tokens"] = 1
    write([shared, response(9)], OTHER_SESSION)
    te("usage")
    return sealed / "laptop"


def test_merging_is_idempotent_in_every_form(te, laptop, sealed):
    assert te("ledger", "merge", laptop).stdout == "Read 4 records, and added 4.\n"
    merged = ledger()
    for source in (laptop / "ledger", *(laptop / "ledger").glob("*.jsonl"), sealed / "te"):
        assert json.loads(te("ledger", "merge", source, "--json").stdout)["added"] == 0
    assert ledger() == merged
    assert totals(te) == times(4)
    assert report(te)["prompts"]["n"] == 1
    assert "No damage found." in te("ledger", "verify").stdout


def test_a_copy_with_bom_crlf_and_damage(te, laptop):
    (file,) = (laptop / "ledger").glob("*.jsonl")
    data = file.read_bytes().replace(b"\n", b"\r\n\r\n")
    file.write_bytes(b"\xef\xbb\xbf" + data + b'{"v":2}\n{"v":1,"kin')
    said = te("ledger", "merge", file).stdout
    assert "Left out 1 damaged line." in said
    assert "Left out 1 record of a newer version." in said
    assert totals(te) == times(4)


def test_what_is_no_ledger_is_refused(te, sealed):
    assert "is no file or folder" in te("ledger", "merge", "nowhere", status=1).stderr
    assert "holds no .jsonl file" in te("ledger", "merge", sealed / "work", status=1).stderr
    assert "holds no ledger record" in te("ledger", "merge", write([response()]), status=1).stderr
    assert ledger() == []
