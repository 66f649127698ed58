"""The scripted model: it plays a script, rereads what a compaction took, and keeps the bill."""

import threading
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.lab.session import billing, script, server
from tokeneconomizer.lab.session.clock import Clock

STEP, SUMMARY, REREAD, SIDE, PING = "step", "summary", "reread", "side", "ping"
_ASKS_FOR_A_SUMMARY = "Your task is to create a detailed summary"


class Billed(NamedTuple):
    """A line of the bill."""

    kind: str
    at_prompt: bool  # the script's next step is the first after a typed prompt
    usage: Json
    failed_calls: int  # among the results that the request carries
    after_fold: bool = False  # a fold makes no request, so it has no line of its own


class ScriptedModel:
    """`advance` is told of each step that is played. The script's pauses need a `clock`."""

    def __init__(
        self, played: script.Script, advance: Callable[[int], None], clock: Clock | None = None
    ) -> None:
        self.bill: list[Billed] = []
        self.first_request: Json = {}
        self.last_request: Json = {}
        self.played = 0
        self._steps, self._advance, self._clock = played.steps, advance, clock
        self._needs_all_files = played.needs_all_files
        self._meter, self._lock = billing.Meter(script.BYTES_PER_TOKEN), threading.Lock()
        self._read: list[str] = []
        self._rereads: list[list[Json]] = []
        self._results: set[str] = set()  # the ids of those in the conversation's last request

    def prompts(self) -> Iterator[str]:
        """The prompts end early if a turn did not reach this model, or stopped short of its end."""
        for number, step in enumerate(self._steps):
            if step.prompt:
                if self.played != number:
                    return
                if self._clock and step.pause:
                    self._clock.advance(step.pause)
                yield step.prompt

    def answer(self, received: server.Received) -> Iterator[Json]:
        request = received.request
        now = self._clock.now() if self._clock else 0
        with self._lock:
            if billing.is_ping(request):
                reply = server.say("OK")
                self.bill.append(Billed(PING, False, self._meter.usage(request, reply, now), 0))
                return server.events(request["model"], reply, self.bill[-1].usage)
            at_prompt = self.played < len(self._steps) and bool(self._steps[self.played].prompt)
            folded = self._was_folded(request)
            if folded:
                self._rereads = self._lost_files()
            kind, reply = self._reply(request)
            usage = self._meter.usage(request, reply, now)
            failed = sum(bool(block.get("is_error")) for _, block in billing.blocks(request))
            self.bill.append(Billed(kind, at_prompt, usage, failed, folded))
            if kind == STEP:
                self.first_request, self.last_request = self.first_request or request, request
        return server.events(request["model"], reply, usage)

    def _was_folded(self, request: Json) -> bool:
        """Whether results have left the conversation, though no summary was asked for."""
        if not request.get("tools") or wants_summary(request):
            return False
        results = (block for _, block in billing.blocks(request) if "tool_use_id" in block)
        earlier, self._results = self._results, {block["tool_use_id"] for block in results}
        return not earlier <= self._results

    def _reply(self, request: Json) -> tuple[str, list[Json]]:
        if wants_summary(request):
            self._rereads, self._results = self._lost_files(), set()
            return SUMMARY, script.summary()
        if not request.get("tools") or self.played == len(self._steps):
            return SIDE, server.say("Nothing to add.")
        if self._rereads:
            return REREAD, self._rereads.pop()
        reply = self._steps[self.played].reply
        self._read += [call["input"]["file_path"] for call in reply if call.get("name") == "Read"]
        self.played += 1
        self._advance(1)
        if self._clock and reply[-1]["type"] == "tool_use":
            self._clock.during_next_tool(self._steps[self.played].pause)
        return STEP, reply

    def _lost_files(self) -> list[list[Json]]:
        """Reread the latest files. If there are too few, read further parts of the same ones."""
        if self._needs_all_files:
            return [server.tool("Read", file_path=path) for path in self._read]
        latest = self._read[-script.REREAD_REQUESTS :]
        parts = (divmod(number, len(latest)) for number in range(script.REREAD_REQUESTS))
        return [script.reread(latest[file], part) for part, file in parts] if latest else []


def wants_summary(request: Json) -> bool:
    ending = billing.blocks({"messages": request["messages"][-2:]})  # a reminder can follow it
    return any(_ASKS_FOR_A_SUMMARY in block.get("text", "") for _, block in ending)
