"""A clock that can be moved ahead, for the scripted server's cache and for the host's mods.

    with clock.running() as moved, metered_api(model, clock=moved) as (url, exchanges):

        def prompts():
            yield "first"
            moved.advance(330)  # a ping that is due at 270 s has been answered when this returns
            moved.during_next_tool(600)
            yield "second"

        command = [claude, "--plugin-dir", plugin, *moved.options]
        driver.converse(command, prompts(), folder, server.sealed_env(home, url), timeout=60)

Real time passes too. Only `$.clock.now()` and `$.clock.after()` follow this clock, and a timer of
under 15 s keeps real time. Transcripts, the ledger and the host's own timers do not follow it.
"""

import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any, NamedTuple

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.lab import processes
from tokeneconomizer.lab.session import server

_PATIENCE_SECONDS = 60  # for a host to finish what a move set off
_POLL_SECONDS = 0.2


class Move(NamedTuple):
    """From the real time `at`, the clock was `ahead` by so many seconds."""

    at: float
    ahead: float


class _Host(NamedTuple):
    move: int  # the last one that it has caught up with
    due: float | None  # its first timer, in milliseconds


class Clock:
    """Any number of hosts can follow it, at once or in turn."""

    def __init__(self, folder: Path) -> None:
        self.options = ("--plugin-dir", str(folder))  # for the host
        self.moves = [Move(0, 0)]
        self._hosts: dict[int, _Host] = {}
        self._changed = threading.Condition()
        self._in_tool, self._tool_seconds = threading.Lock(), 0.0

    def now(self) -> float:
        return time.time() + self.moves[-1].ahead

    def advance(self, seconds: float) -> None:
        """Each timer fires at its own time, and what it sets off ends before time goes on."""
        ahead = self.moves[-1].ahead + seconds
        self.jump(0)  # a timer may be about to be set
        while (wait := self._until_first_timer()) < ahead - self.moves[-1].ahead:
            self.jump(max(wait, 0))
        self.jump(ahead - self.moves[-1].ahead)

    def jump(self, seconds: float) -> None:
        """As after a laptop's sleep: the timers that fell due meanwhile fire late."""
        with self._changed:
            self.moves.append(Move(time.time(), self.moves[-1].ahead + seconds))
            self._changed.notify_all()
            give_up = time.monotonic() + _PATIENCE_SECONDS
            while not self._changed.wait_for(self._have_caught_up, _POLL_SECONDS):
                if time.monotonic() > give_up:
                    raise UserError("the host stopped following the scripted clock")

    def during_next_tool(self, seconds: float) -> None:
        """The next tool call, of any agent, takes this much longer."""
        self._tool_seconds = seconds

    def _have_caught_up(self) -> bool:
        self._hosts = {pid: host for pid, host in self._hosts.items() if _is_running(pid)}
        return all(host.move == len(self.moves) for host in self._hosts.values())

    def _until_first_timer(self) -> float:
        with self._changed:
            due = [host.due for host in self._hosts.values() if host.due is not None]
        return min(due, default=float("inf")) / 1000 - self.now()

    def start_tool(self) -> None:
        with self._in_tool:
            seconds, self._tool_seconds = self._tool_seconds, 0
            if seconds:
                self.advance(seconds)

    def next_move(self, told: Json) -> Json:
        """Answers a host as soon as it is behind."""
        with self._changed:
            self._hosts[told["pid"]] = _Host(told["move"], told["due"])
            self._changed.notify_all()
            self._changed.wait_for(lambda: told["move"] != len(self.moves), _POLL_SECONDS)
            return {"move": len(self.moves), "ahead": self.moves[-1].ahead * 1000}


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


@contextmanager
def running() -> Iterator[Clock]:
    class ClockHandler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            told = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply: Json = {}
            if self.path == "/tool":
                clock.start_tool()
            else:
                reply = clock.next_move(told)
            with suppress(OSError):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with processes.private_folder() as folder, server.on_loopback(ClockHandler) as url:
        clock = Clock(folder)
        _write_mod(folder, url)
        yield clock


def _write_mod(folder: Path, url: str) -> None:
    source = Path(__file__).with_name("clock.js").read_text(encoding="utf-8")
    files = {
        ".claude-plugin/plugin.json": json.dumps({"name": "scripted-clock"}),
        "hooks/hooks.json": json.dumps({"modules": ["./clock.js"]}),
        "hooks/clock.js": source.replace("CLOCK_ADDRESS", url),
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
