"""One piece of work, played with the plugin and without, to set its receipt beside the truth."""

import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from tokeneconomizer.base import jsonl, paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude.transcript import counts
from tokeneconomizer.lab import cleanup, driver, processes
from tokeneconomizer.lab.session import billing, clock, model, pauses, script, server
from tokeneconomizer.lab.session.score import WEIGHTS
from tokeneconomizer.ledger import tokens

Reply = list[Json]
_SECONDS = 600
_COMPACTED = "This session is being continued"


class Prompt(NamedTuple):
    """A typed prompt, and the model's replies to it but for the last, which is a word."""

    replies: Sequence[Reply] = ()
    pause: int = 0  # seconds before it
    # With either of these the host is left, and resumed for this prompt.
    back_to: int = 0  # the number of the prompt, from 1, whose answer this one follows
    forks: bool = False
    text: str = ""


def headless(
    command: list[str], prompts: Iterator[str], project: Path, environment: Mapping[str, str]
) -> None:
    ended = driver.converse(command, prompts, project, environment, _SECONDS)
    ended.or_interrupt()
    if ended.exit_code:
        raise UserError(f"the host failed ({processes.output_tail(ended.stderr or ended.stdout)})")


class Work(NamedTuple):
    label: str
    prompts: Sequence[Prompt]
    rereads: Sequence[Reply] = ()  # after each compaction, in either arm
    recalls: Sequence[Reply] = ()  # the same, where the model has that tool
    summary: Reply | int = script.summary()  # or an HTTP error
    agents: Mapping[str, Sequence[Reply]] = {}  # by task
    variables: Mapping[str, str] = {}
    drive: Callable[[list[str], Iterator[str], Path, Mapping[str, str]], None] = headless


class _Model:
    def __init__(self, work: Work, moved: clock.Clock | None) -> None:
        self.used = tokens.Tokens()
        self.replies: list[Reply] = []  # that the main agent has yet to give
        self._work, self._clock = work, moved
        self._agents = {task: [*replies] for task, replies in work.agents.items()}
        self._meter, self._lock = billing.Meter(script.BYTES_PER_TOKEN), threading.Lock()
        self._summaries: set[str] = set()  # and digests, that a request has begun with

    def answer(self, received: server.Received) -> Iterator[Json] | int:
        request = received.request
        with self._lock:
            if isinstance(reply := self._reply(request), int):
                return reply
            usage = self._meter.usage(request, reply, self._clock.now() if self._clock else 0)
            self.used += tokens.Tokens(**counts.read(usage))
        return server.events(request["model"], reply, usage)

    def _reply(self, request: Json) -> Reply | int:
        if model.wants_summary(request):
            return self._work.summary
        if billing.is_ping(request) or not request.get("tools"):
            return server.say("OK")
        first = billing.blocks({"messages": request["messages"][:1]})
        texts = [block.get("text", "") for _, block in first]
        replies = next((self._agents[t] for t in texts if t in self._agents), self.replies)
        if new := {text for text in texts if text.startswith(_COMPACTED)} - self._summaries:
            self._summaries |= new
            can_recall = any(tool["name"].endswith("__recall") for tool in request["tools"])
            replies[:0] = [*(self._work.recalls if can_recall else ()), *self._work.rereads]
        return server.with_new_ids(replies.pop(0)) if replies else server.say("Done.")


def play(host: str, work: Work, project: Path, top: Path, *, with_plugin: bool) -> float:
    """Returns the bill in effective tokens. The transcripts and the ledger are left in `top`."""
    command = [host, "--model", script.MODEL, "--plugin-dir", paths.plugin_root()]
    command += ["--allowedTools", "Bash,Read,Write,Agent"]
    began, session = time.time(), str(uuid.uuid4())
    with ExitStack() as stack:
        has_pauses = any(prompt.pause for prompt in work.prompts)
        moved = stack.enter_context(clock.running()) if has_pauses else None
        scripted = _Model(work, moved)
        url = stack.enter_context(server.serve(scripted.answer))
        environment = _environment(top, url) | ({} if with_plugin else {"TE_DISABLE": "1"})
        environment |= work.variables
        stack.callback(cleanup.end_those_with, "CLAUDE_CONFIG_DIR", str(top / ".claude"))

        def typed(run: list[tuple[int, Prompt]]) -> Iterator[str]:
            for number, prompt in run:
                if moved and prompt.pause:
                    moved.advance(prompt.pause)
                scripted.replies[:] = prompt.replies
                yield prompt.text or f"Part {number}."

        for run in _runs(work.prompts):
            options = [*(moved.options if moved else ()), *_resuming(run[0], session, top)]
            work.drive(command + options, typed(run), project, environment)
            if scripted.replies:
                raise UserError(f"{work.label}: the host did not play the script to its end")
    if moved:
        for path in top.rglob("*.jsonl"):
            path.write_bytes(pauses.retimed(path.read_bytes(), moved.moves, began, time.time()))
    return tokens.effective(scripted.used, WEIGHTS)


def receipt(top: Path, *, was_left: bool = True) -> Json:
    """What `te usage` says of the arm in `top`, or would before the host wrote its totals."""
    with processes.private_folder() as copy:
        for path in top.rglob("*.jsonl"):
            lines = path.read_bytes().splitlines(keepends=True)
            totals = (b'"type":"cost-state"', b'"kind":"cost_state"')
            kept = (line for line in lines if was_left or not any(t in line for t in totals))
            (target := copy / path.relative_to(top)).parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(b"".join(kept))
        command = [sys.executable, "-m", "tokeneconomizer", "usage", "--json"]
        ended = processes.complete(command, Path(paths.plugin_root()), _environment(copy), _SECONDS)
    if not (found := jsonl.parse(ended.stdout)):
        raise UserError(f"te usage gave no receipt ({processes.output_tail(ended.stderr)})")
    return dict(found["receipt"])


def _environment(top: Path, url: str = "http://127.0.0.1:1") -> dict[str, str]:
    return server.sealed_env(top, url) | {
        "CLAUDE_CODE_TMPDIR": str(top),
        "OLLAMA_HOST": url,  # so that no local model answers a prompt
        "TE_HOME": str(top / "te"),
        "TE_PYTHON": sys.executable,
    }


def _runs(prompts: Sequence[Prompt]) -> list[list[tuple[int, Prompt]]]:
    """The numbered prompts of each process of the host."""
    runs: list[list[tuple[int, Prompt]]] = []
    for number, prompt in enumerate(prompts, 1):
        runs += [[]] if prompt.back_to or prompt.forks or not runs else []
        runs[-1].append((number, prompt))
    return runs


def _resuming(first: tuple[int, Prompt], session: str, top: Path) -> list[str]:
    number, prompt = first
    if number == 1:
        return ["--session-id", session]
    options = ["--resume", session, *["--fork-session"] * prompt.forks]
    if prompt.back_to:
        [transcript] = top.rglob(f"{session}.jsonl")
        rows = [row for line in transcript.read_bytes().splitlines() if (row := jsonl.parse(line))]
        answers = {
            row["uuid"]: None
            for row in rows
            if row["type"] == "assistant" and row["message"].get("stop_reason") == "end_turn"
        }
        options += ["--resume-session-at", [*answers][prompt.back_to - 1]]
    return options
