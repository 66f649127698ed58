import re

from tests.support.history import Session, passing_tests
from tests.support.tools import ROOT
from tokeneconomizer import api

PAGE = (ROOT / "docs" / "api.md").read_text()


def test_the_page_describes_just_the_declared_names():
    assert sorted(re.findall(r"^\| `(\w+)", PAGE, re.M)) == api.__all__


def test_the_pages_example_runs(sealed, capsys):
    session = Session(sealed / "home" / ".claude").prompt().run("pytest -v", passing_tests(100))
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], {"transcript": session.save()})
    reason, avoided = capsys.readouterr().out.split()
    assert reason == "compressed" and int(avoided) > 4_000
