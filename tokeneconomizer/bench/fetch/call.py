"""One physical call of a method, in a process group of its own, within a deadline."""

import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from tokeneconomizer.bench.fetch.methods import VARIABLES, Method
from tokeneconomizer.bench.fetch.score import ATTACHMENT, RESPONSE, STDERR
from tokeneconomizer.bench.run import Result

MAX_BYTES = 100_000_000  # of all that one call returns
MAX_ATTACHMENTS = 200
_CHECK_SECONDS = 0.1


def fetch(method: Method, url: str, timeout: float, folder: str) -> Result:
    """`folder` is where the command runs. Files that it leaves in `{dir}` are its attachments."""
    with tempfile.TemporaryDirectory(prefix="te-fetch-", ignore_cleanup_errors=True) as scratch:
        top = Path(scratch)
        (top / "files").mkdir()
        values = {VARIABLES["{url}"]: url, VARIABLES["{dir}"]: str(top / "files")}
        with open(top / RESPONSE, "wb") as stdout, open(top / STDERR, "wb") as stderr:
            started = time.monotonic()
            child = subprocess.Popen(
                [*_shell(), "-c", method.line()],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=folder,
                env=os.environ | _no_proxy_for_loopback() | values,
                start_new_session=True,
            )
            failure = _wait(child, started + timeout, top)
            seconds = time.monotonic() - started

        failure = failure or _over_limit(top) or ("exit_status" if child.returncode else None)
        paths = {RESPONSE: top / RESPONSE, STDERR: top / STDERR}
        if failure != "too_large":
            paths |= {ATTACHMENT + _name(path, top): path for path in _files(top / "files")}
        outputs = {name: _start_of(path) for name, path in paths.items()}
    ending = {
        "timeout": f"no answer within {timeout:g} s",
        "too_large": f"more than {MAX_BYTES:,} bytes or {MAX_ATTACHMENTS} files",
    }.get(failure or "", f"exit status {child.returncode}")
    return Result(outputs, failure, failure == "timeout", {"ending": ending}, seconds)


def _shell() -> list[str]:
    """With pipefail, a failed request stays one when a converter reads its output."""
    return ["bash", "-o", "pipefail"] if shutil.which("bash") else ["sh"]


def _no_proxy_for_loopback() -> dict[str, str]:
    listed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    return {} if listed == "*" else {"no_proxy": ",".join(filter(None, [listed, "127.0.0.1"]))}


def _wait(child: subprocess.Popen[bytes], deadline: float, top: Path) -> str | None:
    """A thread waits for the child, since `wait(timeout)` polls and would blur the latency."""
    waiter = threading.Thread(target=child.wait, daemon=True)
    waiter.start()
    try:
        while True:
            waiter.join(min(_CHECK_SECONDS, max(deadline - time.monotonic(), 0)))
            if not waiter.is_alive():
                return None
            if time.monotonic() >= deadline:
                return "timeout"
            if failure := _over_limit(top):
                return failure
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
        waiter.join()


def _over_limit(top: Path) -> str | None:
    with suppress(FileNotFoundError):  # the method is still at work
        sizes = [path.stat().st_size for path in _files(top)]
        if sum(sizes) > MAX_BYTES or len(sizes) > MAX_ATTACHMENTS + 2:
            return "too_large"
    return None


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def _name(path: Path, top: Path) -> str:
    return os.fsencode(path.relative_to(top / "files")).decode(errors="backslashreplace")


def _start_of(path: Path) -> bytes:
    with open(path, "rb") as file:
        return file.read(MAX_BYTES)
