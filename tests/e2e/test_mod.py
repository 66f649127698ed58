"""The mod loads in the real host, and the command hooks can tell."""

import re

from tests.support.hooks import faults
from tests.support.scripted_claude import say, tool
from tests.support.tools import ROOT

ASK = (
    f'cd {ROOT} && "$TE_PYTHON" -c "import os; from tokeneconomizer.claude import mod; '
    "print(mod.is_present(os.environ['CLAUDE_CODE_SESSION_ID']), mod.is_present('another'))\""
)


def test_the_mark_names_this_session_alone_and_replaces_an_inherited_one(host):
    steps = [tool("Bash", command=ASK), say("done")]
    run = host.run("look", steps, env={"TE_MOD": "1 outer /another/install"})
    assert run.tool_results[0]["content"].split("\n")[0] == "True False"
    assert faults() == []


def test_the_engine_is_passed_to_no_import_which_an_older_host_would_refuse_aloud():
    source = (ROOT / "hooks" / "register.js").read_text()
    assert set(re.findall(r"(\w+)\(\$[,)]", source)) == {"hostOf"}
