"""Several prompts in one host process, each typed when the last has been answered."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from io import FileIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

import orjson

from tokeneconomizer.base import jsonl
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.lab import processes

_STREAMING = ("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
_POLL_SECONDS = 0.02


class HostAnswers(NamedTuple):
    ended: processes.ProcessResult
    results: list[Json]  # the host's `result` object for each prompt that it answered


def converse(
    command: Sequence[str],
    prompts: Iterable[str],
    folder: Path,
    environment: Mapping[str, str],
    timeout: float,
    stop_for: Callable[[], str | None] = lambda: None,
) -> HostAnswers:
    """`command` is the host with its options. An answer that is an error ends the conversation.

    A prompt is taken from `prompts` only when its turn has come.
    """
    with processes.private_folder() as top, ExitStack() as stack:
        keyboard, stdout, stderr = top / "stdin", top / "stdout", top / "stderr"
        os.mkfifo(keyboard)
        stdout.touch()
        keys = stack.enter_context(FileIO(os.open(keyboard, os.O_RDWR | os.O_NONBLOCK), "r+"))
        typist = _PromptSender(prompts, keys, stack.enter_context(stdout.open("rb")))

        def attend() -> str | None:
            typist.read()
            typist.type()
            return stop_for()

        line = ["sh", "-c", 'exec "$@" < "$0"', str(keyboard), *command, *_STREAMING]
        ended = processes.run(
            stack,
            line,
            folder,
            environment,
            timeout,
            stop_for=attend,
            poll=_POLL_SECONDS,
            streams=(stdout, stderr),
        )
        typist.read()
        ended = replace(ended, stdout=stdout.read_bytes(), stderr=stderr.read_bytes())
        return HostAnswers(ended, typist.results)


class _PromptSender:
    """Never blocks, so that a host that hangs still meets its deadline."""

    def __init__(self, prompts: Iterable[str], keys: FileIO, screen: BinaryIO) -> None:
        self.results: list[Json] = []
        self._prompts, self._keys, self._screen = iter(prompts), keys, screen
        self._asked = 0
        self._untyped = self._unfinished_line = b""

    def read(self) -> None:
        *lines, self._unfinished_line = (self._unfinished_line + self._screen.read()).split(b"\n")
        rows = filter(None, map(jsonl.parse, lines))
        self.results += [row for row in rows if row.get("type") == "result"]

    def type(self) -> None:
        if self._keys.closed:
            return
        if len(self.results) >= self._asked and not self._untyped:
            failed = any(result.get("is_error") for result in self.results)
            if failed or (prompt := next(self._prompts, None)) is None:
                self._keys.close()
                return
            row = {"type": "user", "message": {"role": "user", "content": prompt}}
            self._asked, self._untyped = len(self.results) + 1, orjson.dumps(row) + b"\n"
        with suppress(BlockingIOError):
            self._untyped = self._untyped[os.write(self._keys.fileno(), self._untyped) :]
