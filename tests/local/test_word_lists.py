import importlib
import shutil
from pathlib import Path

import pytest

from tokeneconomizer.base import paths
from tokeneconomizer.lab import fingerprints
from tokeneconomizer.local import words

FILES = sorted(Path(paths.PACKAGE, "local").rglob("*.txt"))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_list_is_what_follows_its_name(tmp_path, newline):
    text = "# About.\n\n[one]\n# Why.\nc# né\n#fff\n\n[two]\na b, c\n"
    (tmp_path / "module.txt").write_bytes(text.replace("\n", newline).encode())
    lists = words.lists(str(tmp_path / "module.py"))
    assert {name: listed.strip() for name, listed in lists.items()} == {
        "one": "c# né\n#fff",
        "two": "a b, c",
    }


def test_no_phrase_spans_two_lines():
    lists = [each for file in FILES for each in words.lists(str(file.with_suffix(".py"))).values()]
    phrases = [phrase.strip() for each in lists if ", " in each for phrase in each.split(",")]
    assert phrases and [phrase for phrase in phrases if "\n" in phrase] == []


def test_a_changed_list_is_another_build(tmp_path, monkeypatch):
    shutil.copytree(Path(paths.PACKAGE, "local"), tmp_path / "package" / "local")
    monkeypatch.setattr(paths, "PACKAGE", str(tmp_path / "package"))
    before = fingerprints.build.__wrapped__()
    (tmp_path / "package" / "local" / "gate" / "terms.txt").write_text("[plain]\n")
    assert fingerprints.build.__wrapped__() != before


def test_a_changed_list_is_another_scorer(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "scorer.py").touch()
    (tmp_path / "scorer.txt").write_text("[deeds]\nran\n")
    scorer = importlib.import_module("scorer")
    before = fingerprints.of_modules([scorer])
    (tmp_path / "scorer.txt").write_text("[deeds]\nran fixed\n")
    assert fingerprints.of_modules([scorer]) != before
