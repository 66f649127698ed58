"""Several prompts in one host process, each typed when the last has been answered."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from io import FileIO
from pathlib import Path
from typing import BinaryIO

import orjson

from tokeneconomizer.base import jsonl
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.lab import processes

_STREAMING = ("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
_POLL_SECONDS = 0.02


def results_in(stdout: bytes) -> list[Json]:
    """The object that the host prints after each turn. A wrapper script may print around it."""
    rows = map(jsonl.parse, stdout.splitlines())
    return [row for row in rows if row and row.get("type") == "result"]


def converse(
    command: Sequence[str],
    prompts: Iterable[str],
    folder: Path,
    environment: Mapping[str, str],
    timeout: float,
    stop_for: Callable[[], str | None] = lambda: None,
) -> processes.ProcessResult:
    """`command` is the host with its options. An answer that is an error ends the conversation.

    A prompt is taken from `prompts` only when its turn has come. Of the host's stdout, only the
    results are kept.
    """
    with processes.private_folder() as top, ExitStack() as stack:
        fifo, stdout, stderr = top / "stdin", top / "stdout", top / "stderr"
        os.mkfifo(fifo)
        stdout.touch()
        stdin = stack.enter_context(FileIO(os.open(fifo, os.O_RDWR | os.O_NONBLOCK), "r+"))
        sender = _PromptSender(prompts, stdin, stack.enter_context(stdout.open("rb")))

        def on_poll() -> str | None:
            sender.read()
            sender.send()
            return stop_for()

        line = [processes.SH, "-c", 'exec "$@" < "$0"', str(fifo), *command, *_STREAMING]
        ended = processes.run(
            stack,
            line,
            folder,
            environment,
            timeout,
            stop_for=on_poll,
            poll=_POLL_SECONDS,
            streams=(stdout, stderr),
        )
        sender.read()
        return replace(ended, stdout=jsonl.encode(sender.results), stderr=stderr.read_bytes())


class _PromptSender:
    """It never blocks, so that a host that hangs still meets its deadline."""

    def __init__(self, prompts: Iterable[str], stdin: FileIO, stdout: BinaryIO) -> None:
        self.results: list[Json] = []
        self._prompts, self._stdin, self._stdout = iter(prompts), stdin, stdout
        self._asked = 0
        self._unsent = self._unfinished = b""

    def read(self) -> None:
        lines, _, self._unfinished = (self._unfinished + self._stdout.read()).rpartition(b"\n")
        self.results += results_in(lines)

    def send(self) -> None:
        if self._stdin.closed:
            return
        if len(self.results) >= self._asked and not self._unsent:
            failed = any(result.get("is_error") for result in self.results)
            if failed or (prompt := next(self._prompts, None)) is None:
                self._stdin.close()
                return
            row = {"type": "user", "message": {"role": "user", "content": prompt}}
            self._asked, self._unsent = len(self.results) + 1, orjson.dumps(row) + b"\n"
        with suppress(BlockingIOError):
            self._unsent = self._unsent[os.write(self._stdin.fileno(), self._unsent) :]
