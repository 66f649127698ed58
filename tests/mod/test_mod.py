"""Runs the mod's own tests, which are JavaScript, against the fake host of host.mjs."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.support.tools import ROOT, require


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).parent.glob("*.test.mjs")), ids=lambda f: f.name
)
def test_against_a_fake_host(file):
    command = [require("node"), "--test", "--test-reporter=tap", file]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and re.search(r"^# pass [1-9]", done.stdout, re.M), done.stdout


def test_the_engine_is_passed_to_no_import_which_an_older_host_would_refuse_aloud():
    source = (ROOT / "hooks" / "register.js").read_text()
    assert set(re.findall(r"(\w+)\(\$[,)]", source)) == {"hostOf"}
