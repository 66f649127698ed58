"""Capture real tools' output on made-up projects, as a corpus for `te bench simulate`.

    python scripts/capture_outputs.py tests/output/corpus/variants.jsonl [NAME...]

Each scripts/capture/NAME.sh builds a project in a temporary folder and calls `record` for each
case. The tools that it names must be on PATH; NODE_MODULES is a node_modules folder that has the
JavaScript ones. Cases of the scripts that are not named stay as they are in the corpus. With no
name, the corpus's own scripts run again.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPTS = Path(__file__).with_name("capture")

# record ID COMMAND FACT...: the facts are what a reader needs; `verbatim` must pass unchanged.
PRELUDE = r"""
record() {
    local id=$1 line=$2 status=0; shift 2
    bash -c "$line" >>"$CASES/$id.out" 2>&1 </dev/null || status=$?
    printf '%s\0' "$status" "$VERBATIM" "$line" "$@" >"$CASES/$id.meta"
}
verbatim() { VERBATIM=1 record "$@"; }
export GIT_CONFIG_GLOBAL=/dev/null LC_ALL=C.UTF-8
"""


def scrub(text: str, work: str) -> str:
    """Without this machine's folders and package hosts."""
    folders = {work: "/home/dev", sys.base_prefix: "/usr/local", str(Path.home()): "/home/dev"}
    if modules := os.environ.get("NODE_MODULES"):
        folders[modules] = "/home/dev/node_modules"
    for entry in os.environ["PATH"].split(os.pathsep):
        if entry.startswith(tempfile.gettempdir()):
            folders[str(Path(entry).parent)] = "/home/dev/tools"
    for folder in sorted(folders, key=len, reverse=True):
        text = text.replace(folder, folders[folder])
    text = re.sub(r"(?:\.\./)+[\w/]*node_modules/", "../node_modules/", text)
    text = re.sub(r"/\S*/(?=[^/\s]+\.whl)", "/home/dev/wheels/", text)
    text = re.sub(r"(?m)^(Looking in \w+: |WARNING: Location 'file:).*\n", "", text)
    sites = r"example\.com|docs?\.|github\.|apache\.org/confluence|rust-lang|\.dev"
    public = rf"127\.0\.0\.1|localhost|[\w.-]*(?:{sites})"
    return re.sub(rf"(https?://)(?!{public})[^/\s]+", r"\1registry.example.com", text)


def capture(name: str) -> list[dict[str, object]]:
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as folder:
        script = PRELUDE + (SCRIPTS / f"{name}.sh").read_text()
        subprocess.run(["bash", "-c", script], cwd=work, env={**os.environ, "CASES": folder})
        cases = []
        for meta in sorted(Path(folder).glob("*.meta")):
            status, verbatim, command, *facts = meta.read_bytes().decode().split("\0")[:-1]
            output = scrub(meta.with_suffix(".out").read_bytes().decode(), work)
            shown = re.sub(r"\x1b\[[\d;]*[mK]", "", output)
            if absent := [fact for fact in facts if fact not in shown]:
                print(f"{meta.stem}: not in the output, so dropped: {absent}", file=sys.stderr)
            cases.append(
                {
                    "id": meta.stem,
                    "family": name,
                    "command": command,
                    "exit_code": int(status),
                    "output": output,
                    "must_keep": [fact for fact in facts if fact in shown],
                    "verbatim": bool(verbatim),
                }
            )
        return cases


def main(corpus: Path, names: list[str]) -> None:
    lines = corpus.read_text().split("\n")[:-1] if corpus.exists() else []
    cases = list(map(json.loads, lines))
    names = names or sorted({case["family"] for case in cases})
    cases = [case for case in cases if case["family"] not in names]
    for name in names:
        cases += capture(name)
    cases.sort(key=lambda case: case["id"])
    corpus.write_text("".join(json.dumps(case) + "\n" for case in cases))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
