import json
import sqlite3
import sys
from pathlib import Path

from tests.support.transcripts import response, times, totals, write
from tokeneconomizer.ledger import append, database, lines


def test_an_empty_ledger_is_sound(te, sealed):
    assert "No damage found." in te("ledger", "verify").stdout
    assert te("ledger", "path").stdout == f"{sealed / 'te/ledger'}\n"


def test_each_kind_of_damage_is_named_by_its_line(te):
    good = append.new_record("prompt", reason="injected")
    append.append([good, good, good | {"reason": "other"}, good | {"ts": "noon"}, good | {"v": 9}])
    append.append([append.new_record("usage", input=-5), append.new_record("guard", action=3)])
    append.append_lines(b'junk\n{"v":1,"ki')
    file = Path(lines.files()[0])
    file.chmod(0o644)
    before = file.read_bytes()
    verdict = json.loads(te("ledger", "verify", "--json", status=1).stdout)
    assert [(line["line"], line["cause"]) for line in verdict["damaged"]] == [
        (3, "an earlier record has the same id and other content"),
        (4, "ts is missing or invalid"),
        (6, "input is missing or invalid"),
        (7, "action is missing or invalid"),
        (8, "not a JSON object"),
        (9, "torn: the record breaks off"),
    ]
    exposed = [] if sys.platform == "win32" else [str(file)]  # Windows has no modes
    assert (verdict["repeats"], verdict["newer"], verdict["exposed"]) == (1, 1, exposed)
    assert f"{file.name}, line 9: torn" in te("ledger", "verify", status=1).stdout
    assert file.read_bytes() == before


def test_an_index_that_disagrees_is_rebuilt(te):
    write([response()])
    te("usage")
    assert "rebuilt" not in te("ledger", "verify").stdout
    with sqlite3.connect(database.path()) as db:
        db.execute("UPDATE usage SET output = 999")
    assert "rebuilt" in te("ledger", "verify").stdout
    assert totals(te) == times(1)
