"""The session's one Python process, which hooks/pipe.js starts. It ends when its input does.

The mod writes each message as two lines of JSON, a header and a body, and this writes one line:

    -> {"id": ID, "event": NAME, "variables": {...}}    then the event's fields
    <- {"id": ID, "needs": [FACT, ...]}                 for each HookCall.fetch
    -> {"id": ID}                                       then those facts, by name
    <- {"id": ID, "reply": {...}}
"""

import _signal  # type: ignore[import-not-found]  # `signal` imports `enum`
import os
import sys
from io import BufferedReader, BufferedWriter

import tokeneconomizer
from tokeneconomizer.base import jsonlite, paths
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude import events
from tokeneconomizer.hook import boundary, dispatch
from tokeneconomizer.hook.main import prepare_process

_HELLO = "mod.hello"  # at the start, and before each prompt


class Pipe:
    def __init__(self, incoming: BufferedReader, outgoing: BufferedWriter) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._early: tuple[Json, bytes] | None = None
        self._id = ""

    def next_event(self) -> tuple[Json, bytes]:
        """Its header and its body. Facts that came after their event's deadline are dropped."""
        header, body = self._early or self._message()
        while "event" not in header:
            header, body = self._message()
        self._early, self._id = None, header["id"]
        return header, body

    def ask_host(self, facts: list[str]) -> Json:
        self.write(needs=facts)
        header, body = self._message()
        if "event" in header:  # after Esc, the mod has gone on to the next
            self._early = header, body
            raise boundary.Interrupted("cancelled")
        return events.parse("", body).fields

    def write(self, **message: object) -> None:
        self._outgoing.write(jsonlite.dumps({"id": self._id, **message}).encode() + b"\n")
        self._outgoing.flush()

    def _message(self) -> tuple[Json, bytes]:
        return jsonlite.loads(self._line().decode()), self._line()

    def _line(self) -> bytes:
        """Of a line past the limit, just enough for the parser to refuse it."""
        line = rest = self._incoming.readline(events.MAX_INPUT_BYTES + 1)
        while not rest.endswith(b"\n"):
            if not rest:
                os._exit(0)  # the host is gone
            rest = self._incoming.readline(1 << 20)
        return line


class LoadedCode:
    """After an update in place, a module imported later would not fit those imported before."""

    def __init__(self) -> None:
        self._stamps: dict[str, tuple[int, int] | None] = {}
        self._modules = 0

    def note_imports(self) -> None:
        if self._modules != len(sys.modules):
            self._modules = len(sys.modules)
            for name, module in [*sys.modules.items()]:
                if name.partition(".")[0] == paths.NAME and module.__file__:
                    self._stamps.setdefault(module.__file__, _stamp(module.__file__))

    def has_changed(self, *, look_at_all: bool) -> bool:
        """Every release changes the file that holds the version, so a step looks only at that."""
        looked_at = self._stamps if look_at_all else [tokeneconomizer.__file__]
        return any(_stamp(path) != self._stamps[path] for path in looked_at)


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def main() -> None:
    pipe = Pipe(open(0, "rb"), prepare_process())  # noqa: SIM115
    os.environ["TE_HOME"] = paths.home()  # a relative one must not move with the session's folder
    _signal.signal(_signal.SIGINT, lambda *_: None)  # it cancels an event, never the process
    code = LoadedCode()
    while True:
        code.note_imports()
        header, body = pipe.next_event()
        is_outdated = code.has_changed(look_at_all=header["event"] == _HELLO)
        pipe.write(reply={"isOutdated": True} if is_outdated else _run(pipe, header, body))


def _run(pipe: Pipe, header: Json, body: bytes) -> Json:
    """Run an event in the environment and the folder that a command hook would have had."""
    for name, value in header["variables"].items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value

    def read_event() -> events.Event:
        event = events.parse(header["event"], body)
        if os.path.isdir(event.cwd):
            os.chdir(event.cwd)
        return event

    reply = boundary.run(header["event"], read_event, pipe.ask_host, header["id"])
    os.chdir(os.sep)  # Windows cannot remove a folder that a process is in
    if header["event"] == _HELLO:
        # The command hooks look whether it lives. The `sh` of Windows has other ids; 0 always does.
        reply["pid"] = 0 if sys.platform == "win32" else os.getpid()
        reply["seconds"] = {event: dispatch.timeout(event) for event in dispatch.HANDLERS}
    return reply
