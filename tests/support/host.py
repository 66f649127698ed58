"""The real Claude Code with this checkout as its plugin, headless or in a terminal."""

import json
import os
import shlex
import subprocess
import time
import uuid
from contextlib import contextmanager

from tests.support import scripted_claude
from tests.support.tools import ROOT, claude_bin, require

PASSED_ON = ("TE_HOME", "TE_PYTHON", "OLLAMA_HOST", "TZ")
TERMINAL_ARGS = ("--permission-mode", "default", "--allowedTools", "Bash")


class Host:
    def __init__(self, top, version=None):
        self.home, self.work = top / "home", top / "work"
        self.config = self.home / ".claude"
        self.program = os.environ["CLAUDE_BIN"] = claude_bin(version)

    def env(self, extra=None):
        return {name: os.environ[name] for name in PASSED_ON if name in os.environ} | (extra or {})

    def under_policy(self, monkeypatch, policy):
        """The host reads its managed settings from /etc, so it is given a private one."""
        (self.home / "policy").mkdir()
        (self.home / "policy" / "managed-settings.json").write_text(json.dumps(policy))
        mounts = f"--dev-bind / / --tmpfs /etc --ro-bind {self.home}/policy /etc/claude-code"
        wrapper = self.home / "claude"
        wrapper.write_text(f'#!/bin/sh\nexec {require("bwrap")} {mounts} {self.program} "$@"\n')
        wrapper.chmod(0o755)
        self.program = str(wrapper)
        monkeypatch.setenv("CLAUDE_BIN", self.program)

    def run(self, prompt, steps=(), *, plugin=ROOT, env=None, **options):
        """`claude -p PROMPT` against the scripted steps."""
        return scripted_claude.run_claude(
            prompt,
            steps,
            cwd=self.work,
            home=self.home,
            plugin=plugin,
            env=self.env(env),
            **options,
        )

    @contextmanager
    def terminal(self, steps=(), *, plugin=ROOT, env=None, args=TERMINAL_ARGS, headers=None):
        """The interactive host under tmux, ready for a prompt."""
        with scripted_claude.scripted_api(steps, headers) as (url, requests):
            environment = scripted_claude.sealed_env(self.home, url) | self.env(env)
            command = [self.program, *args, *(["--plugin-dir", str(plugin)] if plugin else [])]
            with in_terminal(command, self.work, environment, self.config, requests) as terminal:
                yield terminal


@contextmanager
def in_terminal(command, folder, environment, config, requests=()):
    _skip_onboarding(config, folder)
    variables = (f"{name}={value}" for name, value in environment.items())
    line = shlex.join(["env", "-i", "TERM=xterm-256color", *variables, *command])
    terminal = Terminal(requests)
    terminal.tmux("new-session", "-d", "-x", "120", "-y", "100", "-c", folder, line)
    try:
        terminal.wait_for("❯")
        yield terminal
        terminal.let_turn_end()
    finally:
        terminal.tmux("kill-server", check=False)


def _skip_onboarding(config, folder):
    path = config / ".claude.json"
    profile = json.loads(path.read_text()) if path.exists() else {}
    profile |= {
        "hasCompletedOnboarding": True,
        "theme": "dark",
        "customApiKeyResponses": {"approved": ["scripted-not-a-key"], "rejected": []},
        "projects": {str(folder): {"hasTrustDialogAccepted": True}},
    }
    path.write_text(json.dumps(profile))


class Terminal:
    def __init__(self, requests):
        self._all_requests = requests
        self._server = f"te-test-{uuid.uuid4().hex[:12]}"

    @property
    def requests(self):
        """The conversation's requests, without the host's own side requests (titles)."""
        return [request for request in self._all_requests if request.get("tools")]

    def tmux(self, *args, check=True):
        command = [require("tmux"), "-u", "-f", os.devnull, "-L", self._server, *map(str, args)]
        return subprocess.run(command, capture_output=True, text=True, check=check).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-500")

    def send(self, text):
        seen = self.screen().count(text[-30:])
        self.tmux("send-keys", "-l", text)
        self.wait_until(lambda: self.screen().count(text[-30:]) > seen, f"the typed {text!r}")
        time.sleep(0.3)  # an Enter right after the text counts as part of a paste
        self.tmux("send-keys", "Enter")

    def press(self, *keys):
        for key in keys:
            time.sleep(0.5)  # a dialog ignores keys at first, and two Escs at once are one
            self.tmux("send-keys", key)

    def paste(self, text):
        self.tmux("set-buffer", text)
        self.tmux("paste-buffer", "-p")
        time.sleep(0.5)

    def let_turn_end(self, seconds=5):
        """Killing the host during a turn's last hook would leave the fault `cancelled`."""
        give_up = time.monotonic() + seconds
        while time.monotonic() < give_up:
            time.sleep(0.2)
            if "esc to interrupt" not in self.tmux("capture-pane", "-p", check=False):
                return

    def wait_for(self, text):
        self.wait_until(lambda: text in self.screen(), repr(text))

    def wait_until(self, condition, what="the condition", seconds=60):
        def shown():
            return "\n".join(line.rstrip() for line in self.screen().split("\n") if line.strip())

        give_up = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < give_up, f"never saw {what}:\n{shown()}"
            time.sleep(0.1)
