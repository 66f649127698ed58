"""`claude plugin update` copies nothing until the manifest has a new version."""

import json
import re

import pytest

from tests.support.tools import ROOT
from tokeneconomizer import __version__


@pytest.mark.parametrize("manifest", ["plugin.json", ".claude-plugin/plugin.json"])
def test_a_manifest_has_the_packages_version(manifest):
    assert json.loads((ROOT / manifest).read_text())["version"] == __version__


def test_the_changelog_begins_with_the_packages_version():
    versions = re.findall(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.M)
    assert versions[0] == __version__
