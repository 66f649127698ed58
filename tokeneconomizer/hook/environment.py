"""Builds the Python environment of a marketplace install, or of bin/te in a clone.

It holds the dependencies alone, and the package runs from the plugin's folder. This runs before
they are there, so it may import only the standard library. Its command line is one of:

    (nothing)                build the environment, and wait for that
    --check                  exit with 0 if this Python can build it, and with 4 if it lacks pip
    --detach                 begin to build it, and answer as `setup.sh --detach` does
    --in-background FOLDER   build it, with a log and a fault in place of messages
    --te ...                 run `te` in it, after building it if need be (for bin/te.cmd)
"""

import os
import runpy
import shutil
import subprocess
import sys
import venv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from tokeneconomizer.base import files, paths, process, state
from tokeneconomizer.hook.dependencies import FAILURE, INSTALLED, installed, missing
from tokeneconomizer.ledger import append

_BEGUN, _IMPOSSIBLE = 3, 4
_UNWRITABLE = (
    "The set-up could not write its files: the disk is full or read-only, or this is a sandbox."
)
_PIP = ("install", "--quiet", "--disable-pip-version-check", "--prefer-binary", "--retries", "2")


class SetUpError(Exception):
    """A session's notice quotes its message, which so holds no path, double quote or backslash."""


def main() -> None:
    data = os.environ.get("CLAUDE_PLUGIN_DATA") or paths.state_dir()
    folder = Path(data, "environment")
    match sys.argv[1:]:
        case ["--check"]:
            can_install = find_spec("ensurepip") or find_spec("pip") or shutil.which("uv")
            sys.exit(0 if can_install else _IMPOSSIBLE)
        case ["--detach"]:
            sys.exit(_begin(folder))
        case ["--in-background", chosen]:
            _build_with_log(Path(chosen))
        case ["--te", *arguments]:
            _run_te(arguments)
        case _:
            sys.exit(not build_now(folder))


def build_in_background(folder: str | Path) -> None:
    process.start_detached("tokeneconomizer.hook.environment", "--in-background", str(folder))


def build_now(folder: Path) -> bool:
    """For a person who waits. Returns whether it succeeded."""
    print("Setting up TokenEconomizer's Python environment (once)...", file=sys.stderr, flush=True)
    try:
        with _building(folder):
            _build(folder, log=sys.stderr.fileno())
    except SetUpError as error:
        print(f"Error: {error}", file=sys.stderr)
        return False
    return True


def _begin(folder: Path) -> int:
    try:
        files.make_private_dir(paths.state_dir())
        files.write_atomic(folder / "probe", b"")  # else not even a failure could be told
    except OSError:
        print(_UNWRITABLE)
        return _IMPOSSIBLE
    files.remove(folder / "probe")
    with suppress(FileNotFoundError):
        print((folder / FAILURE).read_text("utf-8").strip())
        (folder / FAILURE).unlink()
    build_in_background(folder)
    return _BEGUN


def _build_with_log(folder: Path) -> None:
    try:
        with _building(folder), open(Path(paths.state_dir(), "setup.log"), "wb") as log:
            _build(folder, log=log.fileno())
    except SetUpError:
        session = os.environ.get("CLAUDE_CODE_SESSION_ID", "")
        if not session or state.first_time(f"fault.set-up.{session}"):
            name = "environment_setup_failed"
            append.write([append.new_record("fault", session=session, name=name, detail="")])


@contextmanager
def _building(folder: Path) -> Iterator[None]:
    """One at a time. However it fails, that is a SetUpError, and is noted for the sessions."""
    try:
        files.make_private_dir(paths.state_dir())
        with _locked(folder):
            yield
    except Exception as error:
        message = f"The set-up failed ({type(error).__name__}). Please report that."
        if isinstance(error, SetUpError | OSError):
            message = _UNWRITABLE if isinstance(error, OSError) else str(error)
        with suppress(OSError):
            files.write_atomic(folder / FAILURE, f"{message}\n".encode())
        raise SetUpError(message) from error


def _build(folder: Path, log: int) -> None:
    python = folder / "venv" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    notes = (folder / "python", Path(paths.state_dir(), "python"))
    if not ((folder / "venv" / "made").exists() and _runs(python)):
        _make_venv(folder, python, notes)
    if missing(folder):
        _install(folder, python, log)
    for note in notes:  # the hooks start to use the environment when these appear
        files.write_atomic(note, os.fsencode(python.as_posix()) + b"\n")
    files.remove(folder / FAILURE)


def _make_venv(folder: Path, python: Path, notes: tuple[Path, ...]) -> None:
    for note in notes:
        if _named_in(note) == python:
            note.unlink()
    files.remove(folder / INSTALLED)
    venv.create(folder / "venv", clear=True, symlinks=sys.platform != "win32")
    (folder / "venv" / "made").touch()


def _install(folder: Path, python: Path, log: int) -> None:
    def run(*command: str | Path) -> bool:
        # Away from the user's project, whose uv.toml is not meant for us.
        nothing = subprocess.DEVNULL
        done = subprocess.run(command, cwd=folder, stdin=nothing, stdout=nothing, stderr=log)
        return done.returncode == 0

    def with_pip() -> bool:
        if find_spec("ensurepip"):
            return run(python, "-Im", "ensurepip") and run(python, "-Im", "pip", *_PIP, *wanted)
        # Debian's Python, without python3-venv, cannot put pip in a venv, but its own can fill one.
        base = getattr(sys, "_base_executable", sys.executable)
        return run(base, "-Im", "pip", "--python", python, *_PIP, *wanted)

    wanted, uv = missing(folder), shutil.which("uv")
    with_uv = ("pip", "install", "--quiet", "--compile-bytecode", "--python", str(python), *wanted)
    if not ((uv and run(uv, *with_uv)) or with_pip()):
        advice = "Check the network and pip's settings."
        raise SetUpError(f"The set-up could not install the dependencies. {advice}")
    files.write_atomic(folder / INSTALLED, "\n".join([*installed(folder), *wanted]).encode())


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Waits for any other set-up. filelock is one of the dependencies, and so not yet there."""
    files.make_private_dir(str(folder))
    with open(folder / "set-up.lock", "wb") as file:
        if sys.platform == "win32":
            import msvcrt

            for _ in range(60):  # each try waits for ten seconds
                with suppress(OSError):
                    msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
                    break
        else:
            import fcntl

            with suppress(OSError):  # some file systems have no locks
                fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _named_in(note: Path) -> Path | None:
    return Path(os.fsdecode(note.read_bytes()).rstrip("\n")) if note.exists() else None


def _runs(python: Path) -> bool:
    """It does not once the Python that it was made from has been removed."""
    command = [str(python), "-I", "-S", "-c", ""]
    return python.exists() and subprocess.run(command, capture_output=True).returncode == 0


def _run_te(arguments: list[str]) -> None:
    if os.environ.get("TE_PYTHON") or process.built_environment():
        sys.argv[1:] = arguments
        runpy.run_module(paths.NAME, run_name="__main__")
        return
    note, folder = Path(paths.state_dir(), "python"), Path(paths.state_dir(), "environment")
    if not (((python := _named_in(note)) and _runs(python)) or build_now(folder)):
        sys.exit(1)
    _, *command = process.module_command(paths.NAME, *arguments)
    with suppress(KeyboardInterrupt):  # `te` has had the same Ctrl-C, and says so itself
        sys.exit(subprocess.call([str(_named_in(note)), *command]))
    sys.exit(1)


if __name__ == "__main__":
    main()
