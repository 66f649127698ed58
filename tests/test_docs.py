import re

import click

from scripts import write_reference
from tests.support.tools import ROOT
from tokeneconomizer.cli.main import GROUPS, te

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_generated_reference_is_current():
    for name, text in write_reference.pages().items():
        assert (ROOT / "docs" / name).read_text() == text, "run scripts/write_reference.py"


def test_the_help_names_every_command_once():
    grouped = sorted(name for names in GROUPS.values() for name in names)
    assert grouped == te.list_commands(click.Context(te))


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`|^    .*?$", "", page.read_text(), flags=re.S | re.M)
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    for page in PAGES[1:]:
        assert f"(docs/{page.name})" in PAGES[0].read_text()
