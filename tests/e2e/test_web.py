"""What the model is really sent for a page, from curl and from an MCP tool."""

import json
import re
import sys

from tests.support.hooks import faults, ledger
from tests.support.pages import manual, page, paragraphs
from tests.support.scripted_claude import tool
from tests.support.tools import ROOT
from tokeneconomizer.claude.tool_result import content_text
from tokeneconomizer.lab.fetch import benchmark, tasks

ARTICLE = page(f"<h1>Tides</h1>{paragraphs(6)}")


def results(run):
    return [content_text(block["content"]) for block in run.tool_results]


def sizes(texts):
    return [len(text.encode()) for text in texts]


def test_curl_gives_markdown_or_an_outline_that_can_be_followed(host, tmp_path):
    (tmp_path / "small.html").write_text(ARTICLE)
    (tmp_path / "large.html").write_text(manual(80))

    def read_chapter_50(request):
        sent = json.dumps(request)
        path = re.search(r"/[^ \"]*tool-results/te-\w+\.md", sent)[0]
        line = re.search(r"(\d+): ## Chapter 50", sent)[1]
        return tool("Read", file_path=path, offset=int(line), limit=3)

    with benchmark.served(tasks.Tasks([], tmp_path, [])) as address:
        # The name is public, and the connection goes to this test's own server.
        curl = f"curl --connect-to ::{address.removeprefix('http://')} http://example.com"
        commands = (f"{curl}/small.html", f"curl -s {address}/small.html", f"{curl}/large.html")
        steps = [tool("Bash", command=command) for command in commands]
        small, local, large, chapter = results(host.run("read", [*steps, read_chapter_50]))

    assert small.startswith("# Tides\n\nReading 0.")
    assert local == ARTICLE.strip()
    assert large.startswith("# The manual\n")
    assert "## Chapter 50" in chapter
    assert "Note 50 0." in chapter
    records = ledger("tool_output")
    assert [r["sent_bytes"] for r in records] == sizes([small, local, large, chapter])
    assert [r["readback"] for r in records] == [False, False, False, True]
    assert records[2]["sent_bytes"] < records[2]["host_bytes"] < 2_400
    assert faults() == []


def test_an_mcp_page_of_each_size_has_one_true_record(host, tmp_path):
    def text(*parts):
        return {"content": [{"type": "text", "text": part} for part in parts]}

    answers = {
        "whole": text(ARTICLE),
        "previewed": text(manual(70)),
        "previewed-blocks": text("Status 200", manual(70)),
        "saved": text(manual(200)),
        "saved-blocks": text("Status 200", manual(200)),
        "structured": text(ARTICLE) | {"structuredContent": {"result": ARTICLE}},
        "no-page": text("plain words"),
    }
    answers = {f"https://example.com/{name}": answer for name, answer in answers.items()}
    (tmp_path / "answers.json").write_text(json.dumps(answers))
    arguments = [str(ROOT / "tests/support/mcp_pages.py"), str(tmp_path / "answers.json")]
    servers = json.dumps({"mcpServers": {"pages": {"command": sys.executable, "args": arguments}}})
    args = ("--mcp-config", servers, "--allowedTools", "mcp__pages")
    steps = [tool("mcp__pages__fetch", url=url) for url in answers]
    steps.append(tool("mcp__pages__fetch_long", url="https://example.com/previewed"))

    sent = results(host.run("read", steps, args=args))
    unaided = results(host.run("read", steps, args=args, env={"TE_DISABLE": "1"}))
    assert [at for at, text in enumerate(sent) if "# Tides" in text] == [0, 5]
    assert "Note 69 5." in sent[-1] and len(unaided[-1]) > 50_000  # by the tool's own limit
    assert all("## Chapter 0" in text for text in sent[1:5])
    records = ledger("tool_output")
    assert [r["sent_bytes"] for r in records] == sizes(sent)
    assert [r["host_bytes"] for r in records] == sizes(unaided)
    assert [r["sent_bytes"] < r["host_bytes"] for r in records] == [True] * 6 + [False, True]
    assert faults() == []
