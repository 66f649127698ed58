"""Pages through the hooks: what is sent, saved and recorded."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.hooks import bash, call_hook, faults, ledger, payload, write_settings
from tests.support.pages import manual, page, paragraphs
from tests.support.tools import ROOT
from tokeneconomizer.claude import folders

ARTICLE = page(f"<h1>Tides</h1>{paragraphs(6)}")
BLOCKS = [{"type": "text", "text": "Status 200"}, {"type": "text", "text": ARTICLE}]


def replacement(reply):
    return reply.get("hookSpecificOutput", {}).get("updatedToolOutput")


def mcp(response, arguments=None):
    """Both events of one MCP call. Returns the replacement and the call's one record."""
    use = {
        "tool_name": "mcp__pages__fetch",
        "tool_use_id": "toolu_1",
        "tool_input": {"url": "https://example.com/"} if arguments is None else arguments,
    }
    sent = replacement(call_hook("PostToolUse", **use, tool_response=response))
    call_hook("PostToolBatch", tool_calls=[{**use, "tool_response": sent or response}])
    [record] = ledger("tool_output")
    assert faults() == []
    return sent, record


def test_a_large_page_is_read_from_the_hosts_file_in_its_own_charset(tmp_path):
    data = manual(40).replace("The manual", "Marées").encode("cp1252")
    (tmp_path / "out.txt").write_bytes(data)
    saved = {"persistedOutputPath": str(tmp_path / "out.txt"), "persistedOutputSize": len(data)}
    fields = bash("curl https://example.com", data[:30_000].decode(errors="replace"), **saved)
    sent = replacement(call_hook("PostToolUse", **fields))["stdout"]
    markdown, original = map(Path, re.findall(r"(\S+)\]", sent))
    assert markdown.is_absolute() and original.is_absolute()
    assert original.read_bytes() == data
    assert markdown.read_text().startswith("# Marées\n")
    assert "Note 39 5." in markdown.read_text()
    [record] = ledger("tool_output")
    assert (record["filter"], record["sent_bytes"]) == ("web", len(sent.encode()))
    assert record["sent_bytes"] < record["host_bytes"]


def test_a_page_that_the_host_has_decoded_is_not_read_in_the_charset_that_it_declares():
    html = ARTICLE.replace("<h1>Tides", "<h1>Marées")
    html = html.replace("<head>", '<head><meta charset="iso-8859-1">')
    assert mcp([{"type": "text", "text": html}])[0][0]["text"].startswith("# Marées\n")
    sent = replacement(call_hook("PostToolUse", **bash("curl https://example.com", html)))
    assert sent["stdout"].startswith("# Marées\n")


def test_only_the_block_with_the_page_is_replaced():
    sent, record = mcp(BLOCKS)
    assert sent[0] == BLOCKS[0]
    assert sent[1]["text"].startswith("# Tides\n")
    assert Path(re.search(r"Original: (.*)\]", sent[1]["text"])[1]).read_text() == ARTICLE
    sizes = (len(ARTICLE) + 10, len(sent[1]["text"]) + 10)
    assert (record["host_bytes"], record["sent_bytes"], record["intercepted"]) == (*sizes, True)


@pytest.mark.parametrize(
    ("response", "arguments", "reason"),
    [
        (BLOCKS, {"url": "http://localhost:3000"}, "markup"),
        (BLOCKS, {"path": "index.html"}, "other_tool"),
        (BLOCKS[:1], None, "other_tool"),
        (json.dumps({"status": 200, "body": ARTICLE}), None, "markup"),
        ([None, 7], None, "other_tool"),
    ],
)
def test_any_other_result_passes_with_one_record(response, arguments, reason):
    sent, record = mcp(response, arguments)
    assert (sent, record["reason"], record["intercepted"]) == (None, reason, False)


@pytest.mark.parametrize("is_hosts", [True, False])
def test_a_file_outside_the_hosts_folder_is_not_read(tmp_path, is_hosts):
    hosts = Path(folders.tool_results_dir(payload("PostToolUse")["transcript_path"]))
    saved = (hosts if is_hosts else tmp_path) / "a.txt"
    saved.parent.mkdir(parents=True, exist_ok=True)
    saved.write_text(ARTICLE)
    message = (
        "Error: result (9 characters) exceeds maximum allowed tokens. "
        f"Output has been saved to {saved}.\nFormat: Plain text\n"
    )
    sent, record = mcp(message + "Read it in portions. " * 60)  # room for an outline
    assert ("Tides" in str(sent), record["intercepted"]) == (is_hosts, is_hosts)


@pytest.mark.parametrize("section", ["web", "compression"])
def test_either_setting_switches_it_off(section):
    write_settings(f"[{section}]\nenabled = false\n")
    assert mcp(BLOCKS)[0] is None


def test_it_stands_down_beside_another_hook_on_that_tool():
    group = {"matcher": "mcp__.*", "hooks": [{"type": "command", "command": "redact"}]}
    settings = Path(os.environ["CLAUDE_CONFIG_DIR"], "settings.json")
    settings.write_text(json.dumps({"hooks": {"PostToolUse": [group]}}))
    sent, record = mcp(BLOCKS)
    assert (sent, record["reason"]) == (None, "other_hook")


@pytest.mark.parametrize(("output", "loaded"), [("plain text " * 99, False), (ARTICLE, True)])
def test_the_parser_is_imported_only_for_html(output, loaded):
    script = (
        "import sys; from tokeneconomizer.output.results import tool_output;"
        "from tokeneconomizer.output.options import compress;"
        "compress('curl https://example.com', sys.stdin.read(), 0);"
        "print('selectolax' in sys.modules)"
    )
    shown = subprocess.check_output(
        [sys.executable, "-c", script], input=output, text=True, cwd=ROOT
    )
    assert shown == f"{loaded}\n"
