"""A user's redacting hook, in each place from which Claude Code loads hooks.

The hook of a place acts only on that place's own secret, so that many can share one session.
"""

import json
import os
import shlex
import subprocess
import sys

from tokeneconomizer.lab.hooks import passing_pytest_output

_REDACT = """
import json, sys
response = json.loads(sys.stdin.read().replace(sys.argv[1], "[hidden]"))["tool_response"]
reply = {"hookEventName": "PostToolUse", "updatedToolOutput": response}
print(json.dumps({"hookSpecificOutput": reply}))
"""


def secret(place):
    return f"key-of-{place}-zq47"


def hooks(place):
    redact = shlex.join([sys.executable, "-S", "-c", _REDACT, secret(place)])
    # The pattern keeps the other places' results from starting Python.
    command = f'e=$(cat); case $e in *{secret(place)}*) printf %s "$e" | {redact};; esac'
    group = {"matcher": "Bash|mcp__.*", "hooks": [{"type": "command", "command": command}]}
    return {"PostToolUse": [group]}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), newline="")
    return path


def document(place):
    """A skill, a command or an agent. JSON is YAML too."""
    front_matter = f"name: {place}\ndescription: Redacts.\nhooks: {json.dumps(hooks(place))}"
    return f"---\n{front_matter}\n---\nGo on.\n"


def plugin(root, *, with_hooks=True):
    write(root / ".claude-plugin" / "plugin.json", {"name": root.name})
    if with_hooks:
        write(root / "hooks" / "hooks.json", {"hooks": hooks(root.name)})
    return str(root)


def mod(root, source):
    write(root / "hooks" / "hooks.json", {"modules": ["./register.js"]})
    write(root / "hooks" / "register.js", f"export function register(on) {{ {source} }}")
    return plugin(root, with_hooks=False)


def repository(top):
    """Makes `top` a repository with a worktree, and returns a subfolder of the worktree."""
    git = "git -c user.name=t -c user.email=t@example.com"
    script = f"git init -q && {git} commit -q --allow-empty -m 1 && git worktree add -q ../tree"
    subprocess.run(script, shell=True, check=True, cwd=top)
    (folder := top.parent / "tree" / "app").mkdir()
    return folder


def fake_pytest(folder):
    """`pytest -v NAME [STATUS]` then prints the file NAME. Returns the PATH that finds it."""
    write(folder / "pytest", f'#!/bin/sh\ncat "{folder}/$2"; exit "${{3-0}}"\n').chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


def failing_run(word, tests=60, failure_at=None):
    """pytest's output, with the word in a line that is dropped and in one that is kept."""
    at = tests - 1 if failure_at is None else failure_at
    output = passing_pytest_output(tests).replace(f"[case-{at - 1}]", f"[{word}]")
    output = output.replace(f"[case-{at}] PASSED", f"[{word}-b] FAILED")
    return output.replace(f"{tests} passed", f"1 failed, {tests - 1} passed")
