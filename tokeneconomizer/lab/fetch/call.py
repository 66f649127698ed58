"""One physical call of a method, in a process group of its own, within a deadline."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from tokeneconomizer.lab import processes
from tokeneconomizer.lab.fetch.methods import VARIABLES, Method
from tokeneconomizer.lab.fetch.score import ATTACHMENT, RESPONSE, STDERR
from tokeneconomizer.lab.run import CallResult

MAX_BYTES = 100_000_000  # of all that one call returns
MAX_ATTACHMENTS = 200
_CHECK_SECONDS = 0.1


def fetch(method: Method, url: str, timeout: float, folder: str) -> CallResult:
    """`folder` is where the command runs. Files that it leaves in `{dir}` are its attachments."""
    with tempfile.TemporaryDirectory(prefix="te-fetch-", ignore_cleanup_errors=True) as scratch:
        top = Path(scratch)
        (top / "files").mkdir()
        values = {VARIABLES["{url}"]: url, VARIABLES["{dir}"]: str(top / "files")}
        paths = {RESPONSE: top / RESPONSE, STDERR: top / STDERR}
        ended = processes.complete(
            [*_shell(), "-c", method.line()],
            Path(folder),
            os.environ | _no_proxy_for_loopback() | values,
            timeout,
            stop_for=lambda: _over_limit(top),
            poll=_CHECK_SECONDS,
            grace=0,
            streams=(paths[RESPONSE], paths[STDERR]),
        )
        failure = ended.stopped or _over_limit(top) or ("exit_status" if ended.exit_code else None)
        if failure != "too_large":
            paths |= {ATTACHMENT + _name(path, top): path for path in _files(top / "files")}
        outputs = {name: _start_of(path) for name, path in paths.items()}
    ending = {
        "timeout": f"no answer within {timeout:g} s",
        "too_large": f"more than {MAX_BYTES:,} bytes or {MAX_ATTACHMENTS} files",
    }.get(failure or "", f"exit status {ended.exit_code}")
    return CallResult(outputs, failure, failure == "timeout", {"ending": ending}, ended.seconds)


def _shell() -> list[str]:
    """With pipefail, a failed request stays one when a converter reads its output."""
    return ["bash", "-o", "pipefail"] if shutil.which("bash") else ["sh"]


def _no_proxy_for_loopback() -> dict[str, str]:
    listed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    return {} if listed == "*" else {"no_proxy": ",".join(filter(None, [listed, "127.0.0.1"]))}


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
