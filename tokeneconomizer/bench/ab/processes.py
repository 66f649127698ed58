"""Running a program under a deadline, and leaving nothing of it behind."""

import os
import shutil
import signal
import stat
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

TIMEOUT, INTERRUPTED = "timeout", "interrupted"
MAX_KEPT_BYTES = 20_000_000
_POLL_SECONDS = 1.0
_GRACE_SECONDS = 3.0


@dataclass(frozen=True)
class Ended:
    exit_code: int
    stdout: bytes
    stderr: bytes
    seconds: float
    stopped: str | None  # why it was ended from outside


def run(
    stack: ExitStack,
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str],
    timeout: float,
    *,
    stdin: bytes = b"",
    stop_for: Callable[[], str | None] = lambda: None,
) -> Ended:
    """Wait for the program. What it leaves running in its group ends when `stack` closes.

    Its streams are files, since a background child would hold a pipe open.
    """
    given, stdout, stderr = (_scratch_file(stack) for _ in range(3))
    given.write(stdin)
    given.seek(0)
    started = time.monotonic()
    process = subprocess.Popen(
        command,
        cwd=folder,
        env={**environment, "PWD": str(folder)},
        stdin=given,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    )
    stack.callback(_signal_group, process.pid, signal.SIGKILL)
    try:
        stopped = _wait(process, started + timeout, stop_for)
    except KeyboardInterrupt:
        stopped = INTERRUPTED
    seconds = time.monotonic() - started
    if stopped:
        # Asked first, the host ends its own shells and writes out its transcript.
        _signal_group(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            process.wait(_GRACE_SECONDS)
        _signal_group(process.pid, signal.SIGKILL)
    return Ended(process.wait(), _end_of(stdout), _end_of(stderr), seconds, stopped)


def end_those_with(name: str, value: str) -> None:
    """End the descendants that left their group, known by a variable that only they were given.

    The host starts each shell in a session of its own. Needs Linux's /proc.
    """
    entry = os.fsencode(f"{name}={value}")
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if entry in path.read_bytes().split(b"\0"):
                os.kill(int(path.parent.name), signal.SIGKILL)


@contextmanager
def private_folder() -> Iterator[Path]:
    """A temporary folder that is its owner's alone. Every such path has the same length."""
    folder = Path(tempfile.mkdtemp(prefix="te-ab-")).resolve()
    try:
        yield folder
    finally:
        try:
            _remove(folder)
        except KeyboardInterrupt:
            _remove(folder)
            raise


@contextmanager
def signals_as_interrupts() -> Iterator[None]:
    """Let `kill` and a closed terminal unwind as Ctrl-C does, unless they are being ignored."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    with ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGHUP) if in_main_thread else ():
            if signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
                stack.callback(signal.signal, number, signal.SIG_DFL)
        yield


def _scratch_file(stack: ExitStack) -> IO[bytes]:
    return stack.enter_context(tempfile.TemporaryFile())


def _wait(
    process: subprocess.Popen[bytes], deadline: float, stop_for: Callable[[], str | None]
) -> str | None:
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            process.wait(min(left, _POLL_SECONDS))
            return None
        if reason := stop_for():
            return reason
    return TIMEOUT


def _signal_group(leader: int, number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)


def _end_of(file: IO[bytes]) -> bytes:
    size = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), min(size, MAX_KEPT_BYTES), max(size - MAX_KEPT_BYTES, 0))


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # some tools leave folders read-only
        for parent, names, _ in os.walk(folder):
            for path in (os.path.join(parent, name) for name in names):
                if not os.path.islink(path):
                    with suppress(OSError):
                        os.chmod(path, stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)
