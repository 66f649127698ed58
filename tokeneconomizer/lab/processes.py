"""Running a program under a deadline, and leaving nothing of it behind."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal, Self

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.process import OWN_CONSOLE
from tokeneconomizer.base.text import word_set
from tokeneconomizer.lab import cleanup

SH = "/bin/sh"  # PATH may not lead to it
FOLDER_PREFIX = "te-ab-"
TIMEOUT, INTERRUPTED = "timeout", "interrupted"
MAX_KEPT_BYTES = 20_000_000
_REAP_SECONDS = 3.0
_SHOWN_CHARS = 300
_ES_CONTINUOUS, _ES_SYSTEM_REQUIRED = 0x80000000, 0x1
_WINDOWS_NEEDS = word_set("COMSPEC PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP WINDIR")
# Each holds the machine awake while `cat` runs, and `cat` ends with its pipe, even if we crash.
INHIBITORS = (
    ("caffeinate", "-i", "cat"),
    ("systemd-inhibit", "--what=idle", "--who=tokeneconomizer", "--why=benchmark", "cat"),
)


@dataclass(frozen=True)
class ProcessResult:
    exit_code: int
    stdout: bytes
    stderr: bytes
    seconds: float
    stopped: str | None  # why it was ended from outside

    def or_interrupt(self) -> Self:
        if self.stopped == INTERRUPTED:
            raise KeyboardInterrupt
        return self


def output_tail(output: bytes) -> str:
    """The end of what a program printed, on one line, for an error message."""
    return " ".join(output.decode(errors="replace").split())[-_SHOWN_CHARS:] or "no message"


def require_posix(what: str) -> None:
    if sys.platform == "win32":
        raise UserError(
            f"{what} needs a POSIX shell and process groups, which Windows lacks. "
            "Run it in WSL, with Claude Code and te installed there"
        )


def bare_env(home: Path) -> dict[str, str]:
    """Enough to start programs, with a home of their own and none of the user's settings."""
    path = {"PATH": os.environ.get("PATH", os.defpath)}
    if sys.platform != "win32":
        return path | {"HOME": str(home), "LANG": "C.UTF-8"}
    return {
        **path,
        **{name: os.environ[name] for name in _WINDOWS_NEEDS if name in os.environ},
        "USERPROFILE": str(home),
        "APPDATA": str(home / "AppData" / "Roaming"),
        "LOCALAPPDATA": str(home / "AppData" / "Local"),
    }


def run(
    stack: ExitStack,
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    timeout: float,
    *,
    stdin: bytes = b"",
    stop_for: Callable[[], str | None] = lambda: None,
    poll: float = 1.0,
    grace: float = cleanup.GRACE_SECONDS,
    streams: Literal["files", "pipes"] | tuple[Path, Path] = "files",
) -> ProcessResult:
    """Wait for the program. What it leaves running in its group ends when `stack` closes.

    `stop_for` is asked every `poll` seconds for a reason to stop it. It then has `grace` seconds,
    in which the host ends its own shells and writes out its transcript.

    A background child holds "pipes" open, and is waited for, as the host waits for a hook. Two
    paths get stdout and stderr, and `Ended` then holds neither.
    """
    piped, kept = streams == "pipes", []
    with ExitStack() as until_started:  # The exit trap skips a file that we hold open.
        ends: list[Any] = [subprocess.PIPE] * 3
        if not piped:
            ends[0] = given = _scratch_file(until_started)
            given.write(stdin)
            given.seek(0)
        if streams == "files":
            ends[1:] = kept = [_scratch_file(stack), _scratch_file(stack)]
        elif isinstance(streams, tuple):
            opened = {path: until_started.enter_context(path.open("ab")) for path in set(streams)}
            ends[1:] = [opened[path] for path in streams]
        started = time.monotonic()
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**environment, "PWD": str(folder)},
            stdin=ends[0],
            stdout=ends[1],
            stderr=ends[2],
            start_new_session=True,
            creationflags=OWN_CONSOLE,
        )
    stack.enter_context(cleanup.noted(cleanup.GROUP, process.pid))
    stack.callback(_end_group, process)
    waiter = _Waiter(process, stdin if piped else None)
    try:
        stopped = _watch(waiter.done, started + timeout, stop_for, poll)
    except KeyboardInterrupt:
        stopped = INTERRUPTED
    seconds = (time.monotonic() if stopped else waiter.ended_at) - started
    if stopped:
        _end_group(process, ask=grace > 0)
        with suppress(KeyboardInterrupt):
            waiter.done.wait(grace)
        _end_group(process)
        waiter.done.wait(_REAP_SECONDS)
    stdout, stderr = map(_end_of, kept) if kept else waiter.output
    return ProcessResult(process.wait(), stdout or b"", stderr or b"", seconds, stopped)


def complete(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    timeout: float,
    **options: Any,
) -> ProcessResult:
    """As `run`, but the group ends with the program, and Ctrl-C is passed on."""
    with ExitStack() as stack:
        return run(stack, command, folder, environment, timeout, **options).or_interrupt()


@contextmanager
def private_folder() -> Iterator[Path]:
    """A temporary folder that is its owner's alone. Every such path has the same length."""
    folder = Path(tempfile.mkdtemp(prefix=FOLDER_PREFIX)).resolve()
    with cleanup.noted(cleanup.FOLDER, folder):
        try:
            yield folder
        finally:
            try:
                cleanup.remove(folder)
            except KeyboardInterrupt:
                cleanup.remove(folder)
                raise


@contextmanager
def signals_as_interrupts() -> Iterator[None]:
    """Let `kill` and a closed terminal unwind as Ctrl-C does, unless they are being ignored.

    After `kill -9`, a watcher ends the programs and removes the private folders.
    """
    in_main_thread = threading.current_thread() is threading.main_thread()
    with cleanup.watched(), ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGHUP) if in_main_thread else ():
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield


class _Waiter:
    """Waits in a thread, since `Popen.wait(timeout)` polls and would blur the latency."""

    def __init__(self, process: subprocess.Popen[bytes], stdin: bytes | None) -> None:
        self.done, self.ended_at, self.output = threading.Event(), 0.0, (b"", b"")
        threading.Thread(target=self._wait, args=(process, stdin), daemon=True).start()

    def _wait(self, process: subprocess.Popen[bytes], stdin: bytes | None) -> None:
        try:
            self.output = process.communicate(stdin)
        finally:
            self.ended_at = time.monotonic()
            self.done.set()


def _watch(
    done: threading.Event, deadline: float, stop_for: Callable[[], str | None], poll: float
) -> str | None:
    while (left := deadline - time.monotonic()) > 0:
        if done.wait(min(left, poll)):
            return None
        if reason := stop_for():
            return reason
    return TIMEOUT


def _end_group(leader: subprocess.Popen[bytes], *, ask: bool = False) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            leader.kill()
        else:
            os.killpg(leader.pid, signal.SIGTERM if ask else signal.SIGKILL)


def _scratch_file(stack: ExitStack) -> IO[bytes]:
    return stack.enter_context(tempfile.TemporaryFile())


def _end_of(file: IO[bytes]) -> bytes:
    size = os.fstat(file.fileno()).st_size
    start = max(size - MAX_KEPT_BYTES, 0)
    if sys.platform == "win32":
        file.seek(start)
        return file.read(size - start)
    return os.pread(file.fileno(), size - start, start)  # a background child shares the position


@contextmanager
def kept_awake() -> Iterator[None]:
    """Keep the machine awake if the system can: a sleep in mid-call would read as a timeout."""
    if sys.platform == "win32":
        set_state = ctypes.windll.kernel32.SetThreadExecutionState
        set_state(_ES_CONTINUOUS | _ES_SYSTEM_REQUIRED)
        try:
            yield
        finally:
            set_state(_ES_CONTINUOUS)
    elif command := next((c for c in INHIBITORS if shutil.which(c[0])), None):
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet):
            yield
    else:
        yield
