"""Scores the web filter and its peers on pages with known content, and times the hook.

    python scripts/bench_pages.py PAGES.jsonl[.gz] [--peers PYTHON] [--timing] [--worst N]

Each line has `id`, `url`, `page_type`, `html` and `main_content`. Sorted by type and id, every
third page is the check part, and the rest is the development part. `--peers` is an interpreter
that has trafilatura and resiliparse.
"""

import argparse
import gzip
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tokeneconomizer.lab.fetch.reading import overlap, words
from tokeneconomizer.output.options import compress
from tokeneconomizer.output.web import literal, tree
from tokeneconomizer.report.table import DataTable

ROOT = Path(__file__).parent.parent
PEERS = {
    "trafilatura": "from trafilatura import extract\n"
    "def convert(html): return extract(html, output_format='markdown', include_links=True)",
    "resiliparse": "from resiliparse.extract.html2text import extract_plain_text as extract\n"
    "def convert(html): return extract(html, main_content=True)",
}
CONVERT_ALL = (
    "\nimport json, sys\njson.dump([convert(h) for h in json.load(sys.stdin)], sys.stdout)"
)


def command(page):
    return f"curl -sL '{page['url'] or 'https://example.com/'}'"


def decide(page):
    return compress(command(page), page["html"], 0)


def by_peer(python, name, pages):
    html = json.dumps([page["html"] for page in pages]).encode()
    script = PEERS[name] + CONVERT_ALL
    done = subprocess.run([python, "-c", script], input=html, stdout=subprocess.PIPE, check=True)
    return [text or "" for text in json.loads(done.stdout)]


def squeezed(text):
    return "".join(words(text))


def intact(page, text):
    """For each code block, and each table row, that the reference has: whether `text` has it.

    A block must have every line with its indentation, and a row all its cells on one line.
    """
    reference, lines = squeezed(page["main_content"]), [squeezed(x) for x in text.split("\n")]
    shown = "\n".join(line.rstrip() for line in text.split("\n"))
    blocks, rows = [], []
    for node in tree.parse(page["html"]).root.walk():
        content = squeezed(node.text()) if node.tag in ("pre", "tr") else ""
        if len(content) < 8 or content not in reference:
            continue
        if node.tag == "pre":
            block = literal.text_of(node).strip()
            blocks.append("\n".join(line.rstrip() for line in block.split("\n")) in shown)
        elif len(node.elements()) > 1:
            rows.append(any(content in line for line in lines))
    return blocks, rows


def score_row(name, pages, texts):
    scores = [overlap(texts[page["id"]], page["main_content"]) for page in pages]
    kept = [intact(page, texts[page["id"]]) for page in pages]
    counts = ([ok for each in kept for ok in each[part]] for part in (0, 1))
    return (
        name,
        len(pages),
        *(f"{statistics.fmean(column):.3f}" for column in zip(*scores, strict=True)),
        sum(score.recall < 0.5 for score in scores),
        *(f"{sum(oks):,}/{len(oks):,}" for oks in counts),
    )


def cpu_seconds(arguments, data=b"", env=None):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(arguments, input=data, env=env, stdout=subprocess.PIPE, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), done.stdout


def hook_event(page, folder):
    data, saved = page["html"].encode(), Path(folder, "output.txt")
    response = {"stdout": data[:30_000].decode(errors="replace"), "stderr": ""}
    if len(data) > 30_000:
        saved.write_bytes(data)
        response |= {"persistedOutputPath": str(saved), "persistedOutputSize": len(data)}
    return {
        "session_id": "bench",
        "transcript_path": f"{folder}/bench.jsonl",
        "cwd": folder,
        "tool_name": "Bash",
        "tool_input": {"command": command(page)},
        "tool_response": response,
    }


def print_timing(pages, peers, folder):
    """Processor time over that of `python -c pass`, the two taken in turn for each page."""
    env = os.environ | {"TE_PYTHON": sys.executable, "HOME": folder, "CLAUDE_CONFIG_DIR": folder}
    ratios, replaced = {}, 0
    for number, page in enumerate(pages):
        event = json.dumps(hook_event(page, folder)).encode()
        spent, reply = cpu_seconds(["sh", ROOT / "hooks/launch.sh", "PostToolUse"], event, env)
        replaced += b"updatedToolOutput" in reply
        bare = cpu_seconds([sys.executable, "-c", "pass"])[0]
        ratios.setdefault("the whole hook", []).append(spent / bare)
        for name, source in PEERS.items() if peers and number % 6 == 0 else ():
            script = f"import sys; html = sys.stdin.buffer.read().decode()\n{source}\nconvert(html)"
            spent = cpu_seconds([peers, "-c", script], page["html"].encode())[0]
            ratios.setdefault(name, []).append(spent / cpu_seconds([peers, "-c", "pass"])[0])
    table = DataTable(["x python -c pass", "n", "Median", "Most"])
    for name, values in ratios.items():
        table.add(name, len(values), statistics.median(values), max(values))
    print(f"\n{table.text()}\nThe hook replaced {replaced} of {len(pages)} pages.")


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--timing", action="store_true")
    parser.add_argument("--worst", type=int, default=0, metavar="N")
    options = parser.parse_args()
    os.environ["TE_HOME"] = folder
    with (gzip.open if options.pages.suffix == ".gz" else open)(options.pages, "rb") as file:
        pages = sorted(map(json.loads, file), key=lambda page: (page["page_type"], page["id"]))

    decisions = {page["id"]: decide(page) for page in pages}
    texts = {page["id"]: decisions[page["id"]].whole or page["html"] for page in pages}
    check = pages[2::3]
    development = [page for page in pages if page not in check]
    groups = {"filter": pages, "- development": development, "- check": check}
    for page in pages:
        groups.setdefault(f"- {page['page_type']}", []).append(page)
    table = DataTable(["", "n", "Recall", "Precision", "F1", "Half lost", "Code", "Rows"])
    table.rows += [score_row(name, group, texts) for name, group in groups.items() if group]
    for name in PEERS if options.peers else ():
        theirs = dict(zip(texts, by_peer(options.peers, name, pages), strict=True))
        table.add(*score_row(name, pages, theirs))
    print(table.text(None))
    host_bytes = sum(decision.host_bytes for decision in decisions.values())
    sent_bytes = sum(decision.sent_bytes for decision in decisions.values())
    outlines = sum(bool(decision.markdown) for decision in decisions.values())
    print(
        f"Bytes: {sum(len(page['html'].encode()) for page in pages):,} of HTML, "
        f"{sum(len(text.encode()) for text in texts.values()):,} of Markdown; the host sends "
        f"{host_bytes:,} and the hook {sent_bytes:,}, with {outlines} outlines."
    )
    f1 = {page["id"]: overlap(texts[page["id"]], page["main_content"]).f1 for page in development}
    for name in sorted(f1, key=f1.get)[: options.worst]:
        print(f"{name}: F1 {f1[name]:.2f}, {decisions[name].reason}")
    if options.timing:
        print_timing(pages, options.peers, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(temporary)
