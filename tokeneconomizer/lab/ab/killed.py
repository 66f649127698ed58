"""A note of the run that is under way, from which a resume finds it after `kill -9`."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from tokeneconomizer.base import files
from tokeneconomizer.lab import cleanup, processes
from tokeneconomizer.lab.ab import attempt
from tokeneconomizer.lab.ab.attempt import KILLED, PROFILE, Launch, Runner, Workspace
from tokeneconomizer.lab.run import CallResult, StoredRun, read_stored
from tokeneconomizer.lab.runformat import VERSION, Slot

NOTE = "under-way.json"
_MARK = "te-trial"  # a file in each folder that a resume may remove


class _Note(BaseModel):
    version: int = VERSION
    slot: Slot
    calls: int  # how many the trial had before this one
    started: float
    details: dict[str, Any]
    launch: Path
    workspace: Path
    mark: str
    outputs: dict[str, str] = {}  # once the host has ended: name -> SHA-256

    def write(self, run: StoredRun) -> None:
        files.write_atomic(run.folder / NOTE, self.model_dump_json().encode(), durable=True)


@contextmanager
def under_way(
    run: StoredRun,
    runner: Runner,
    slot: Slot,
    details: dict[str, Any],
    launch: Launch,
    place: Workspace,
) -> Iterator[None]:
    """If we are killed while the host runs, its transcripts survive. After it, they are kept."""
    note = _Note(
        slot=slot,
        calls=len(run.calls),
        started=time.time(),
        details=details,
        launch=launch.folder,
        workspace=place.folder.parent,
        mark=os.urandom(16).hex(),
    )
    for folder in (note.launch, note.workspace):
        (folder / _MARK).write_text(note.mark)
    note.write(run)
    with ExitStack() as stack:
        for path in (launch.folder / _MARK, *attempt.output_folders(launch.folder).values()):
            stack.enter_context(cleanup.noted(cleanup.SPARED, path))
        yield
        kept = runner.cleaned(attempt.outputs_in(launch.folder))
        note.outputs = {name: run.keep(data) for name, data in kept.items()}
        note.write(run)


def forget(run: StoredRun) -> None:
    (run.folder / NOTE).unlink(missing_ok=True)


def is_noted(run: StoredRun) -> bool:
    return (run.folder / NOTE).exists()


def recover(run: StoredRun, runner: Runner) -> None:
    """Keep what a killed run spent as a call of the trial, and remove what is left of it."""
    with run.locked():
        if not is_noted(run):
            return
        path = run.folder / NOTE
        note = read_stored(_Note, path.read_bytes(), path)
        outputs = {name: run.raw(digest) for name, digest in note.outputs.items()}
        if not outputs and _is_marked(note.launch, note.mark):
            outputs = runner.cleaned(_last_outputs(note.launch))
        if note.calls == len(run.calls):
            run.add(note.slot, note.started, 0, CallResult(outputs, KILLED, details=note.details))
        for folder in (note.launch, note.workspace):
            if _is_marked(folder, note.mark):
                cleanup.remove(folder)
        forget(run)


def _is_marked(folder: Path, mark: str) -> bool:
    """A trial's folder may be someone else's, so a path in its note is not trusted."""
    file = folder / _MARK
    is_private = folder.name.startswith(processes.FOLDER_PREFIX)
    return is_private and file.is_file() and file.read_bytes() == mark.encode()


def _last_outputs(launch: Path) -> dict[str, bytes]:
    # The watcher removes the settings once the host has ended. It may have been killed too.
    deadline = time.monotonic() + cleanup.GRACE_SECONDS
    while (launch / PROFILE / "settings.json").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    cleanup.end_those_with("CLAUDE_CONFIG_DIR", str(launch / PROFILE))
    return attempt.outputs_in(launch)
