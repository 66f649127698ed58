"""Markup, formulas and terminal escapes stay text wherever they are shown."""

import csv
import html.parser
import json
import subprocess
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.hooks import call_hook
from tests.support.model_server import model_server, says
from tests.support.tools import require

NAMES = [
    '<img src=x onerror="alert(1)"></script><script>alert(2)</script>',
    "=HYPERLINK(1,2)",
    "@SUM(1)\t+cmd",
    "\x1b]0;title\x07\x1b[2J\x9b31m\u202eevil\rnext\nline\x1b[0m",
]
CONTROLS = set("\x1b\x07\x9b\u202e\r")


@pytest.fixture(autouse=True)
def history(sealed):
    for name in NAMES:
        session = str(uuid.uuid4())
        usage = {"input_tokens": 5, "output_tokens": 7, "cache_read_input_tokens": 900}
        row = {
            "type": "assistant",
            "timestamp": datetime.fromtimestamp(time.time(), UTC).isoformat(),
            "sessionId": session,
            "cwd": name,
            "gitBranch": name,
            "message": {"id": f"msg_{session}", "model": name, "usage": usage, "content": []},
        }
        path = sealed / "home" / ".claude" / "projects" / "p" / f"{session}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(row) + "\n")
        call_hook("UserPromptSubmit", prompt="fix it", session_id=session, cwd=name)


@pytest.mark.parametrize(
    "arguments",
    [
        "usage --by project",
        "usage --by branch",
        "usage --by model",
        "usage --by session",
        "routing",
    ],
)
def test_in_the_terminal(arguments):
    # Under `script` the output is a terminal, where click leaves escapes in.
    command = [require("script"), "-qec", f"NO_COLOR=1 te {arguments}", "/dev/null"]
    shown = subprocess.check_output(command, stdin=subprocess.DEVNULL).decode()
    assert "\\x1b" in shown
    assert not CONTROLS & set(shown.replace("\r\n", "\n"))


@pytest.mark.parametrize("view", ["project", "branch", "model"])
def test_in_a_spreadsheet(te, view):
    rows = list(csv.reader(te("usage", "--by", view, "--csv").stdout.splitlines()))
    assert any("HYPERLINK" in cell for row in rows for cell in row)
    assert not any(cell.startswith(("=", "@", "+", "\t")) for row in rows for cell in row)


def test_in_the_page(te):
    te("report", "--out", "page.html")
    tags, text = [], []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.handle_data = text.append
    parser.feed(Path("page.html").read_text())
    assert "onerror" in "".join(text)
    assert not {"img", "script", "onerror"} & set(tags)


def test_in_a_local_answer():
    with model_server() as server:
        server.models["small:latest"] = says("Like this: " + " ".join(NAMES))
        shown = call_hook("UserPromptSubmit", prompt="local: what is an escape code")["stopReason"]
    assert "\\x1b[2J" in shown
    assert not CONTROLS & set(shown)
