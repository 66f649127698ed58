"""Walking the transcripts, one at a time, beside the ledger's requests."""

import time
from collections.abc import Callable

from tokeneconomizer.base.text import size
from tokeneconomizer.host.conversation import (
    Compaction,
    Conversation,
    Offer,
    Response,
    Result,
    Text,
)
from tokeneconomizer.report.audit import outputs
from tokeneconomizer.report.audit.carry import Carried, Context
from tokeneconomizer.report.audit.outputs import Outputs, Turn
from tokeneconomizer.report.audit.replay import Output, Replay
from tokeneconomizer.report.audit.requests import Request, Requests, copy_of
from tokeneconomizer.report.audit.tally import Tally
from tokeneconomizer.transcript import find

_BYTES_PER_STEP = 1_000_000


class _OutOfTime(Exception):
    pass


class Walk:
    """`complete` is false if the deadline came first. What was not read is booked as unknown."""

    def __init__(
        self,
        requests: Requests,
        tally: Tally,
        replay: Replay,
        projects: dict[str, str],
        deadline: float,
    ) -> None:
        self._requests, self._tally, self._replay = requests, tally, replay
        self._projects, self._deadline = projects, deadline
        # A file need not be named for its session, so those of no known session are read last.
        sessions = {file: find.owner(file[0])[1] for file in find.everywhere()}
        self._files = sorted(
            (file for file, session in sessions.items() if session not in requests.other_sessions),
            key=lambda file: (sessions[file] not in requests.sessions, -file[2], file[0]),
        )
        self.size = sum(size for _, size, _ in self._files)
        self.complete = True

    def run(self, advance: Callable[[int], None]) -> None:
        unreported = 0

        def on_bytes(count: int) -> None:
            nonlocal unreported
            if time.monotonic() > self._deadline:
                raise _OutOfTime
            unreported += count
            if unreported >= _BYTES_PER_STEP:
                advance(unreported)
                unreported = 0

        for path, _, _ in self._files:
            reading = _Reading(Conversation(path), self._requests, self._replay, self._projects)
            try:
                reading.read(on_bytes)
            except OSError:
                pass  # deleted meanwhile, or unreadable, which the import has reported
            except _OutOfTime:
                self.complete = False
            reading.book(self._tally)
            self._requests.release()
            if not self.complete:
                break
        advance(unreported)
        for request in self._requests.unclaimed():
            self._tally.book_unread(request)


class _Reading:
    """One transcript. It is booked only once it is read, because a loop shows late."""

    def __init__(
        self,
        conversation: Conversation,
        requests: Requests,
        replay: Replay,
        projects: dict[str, str],
    ) -> None:
        self._conversation, self._requests = conversation, requests
        self._replay, self._projects = replay, projects
        self._sorter = Outputs()
        self._events: list[Offer | Carried | Turn | Compaction] = []
        self._outputs: list[Output] = []
        self._callers: dict[str, tuple[Turn, str]] = {}  # by call: its request and session
        self._turn: Turn | None = None
        self._message: tuple[str, int] | None = None
        self._last: Request | None = None  # the last with known usage
        self._typed = False

    def read(self, advance: Callable[[int], None]) -> None:
        for step in self._conversation.steps(advance):
            if isinstance(step, Response):
                self._take_response(step)
            elif isinstance(step, Result):
                self._take_result(step)
            elif isinstance(step, Text):
                self._events.append(Carried(step.size))
                if step.prompt:
                    self._typed = step.typed
                    self._sorter.prompted()
            else:
                self._events.append(step)
                if isinstance(step, Compaction):
                    self._sorter.compacted()

    def book(self, tally: Tally) -> None:
        tally.used.update(self._conversation.used)
        # A subagent's cost is one part, whatever it carried. Its outputs are still listed.
        subagent = bool(self._conversation.agent)
        context = Context(tally, booked=not subagent)
        for event in self._events:
            if isinstance(event, Carried):
                context.add(event)
            elif isinstance(event, Offer):
                context.offer(event)
            elif isinstance(event, Compaction):
                context.compact()
            else:
                request, loop = event.request, None if subagent else event.wasted_on
                if request.in_period and subagent:
                    tally.book_subagent(request)
                elif request.in_period:
                    tally.book_main(request, typed=event.typed, loop=loop)
                context.send(request, charged=request.in_period and not loop)
        context.close()
        self._replay.settle(self._outputs)

    def _take_response(self, response: Response) -> None:
        request = self._requests.claim(response, subagent=bool(self._conversation.agent))
        message = response.message, response.counts["cache_read"]
        if request or message != self._message or self._turn is None:
            request = request or copy_of(response)
            if request.context:
                if request.before is None:  # in a fork, the request before is the parent's
                    request.follow(self._last)
                request.opening = self._last.opening if self._last else request.opening
                self._last = request
            self._turn, self._message = Turn(request, self._typed), message
            self._typed = False
            self._events.append(self._turn)
        self._turn.calls += len(response.call_ids)
        self._callers |= dict.fromkeys(response.call_ids, (self._turn, response.session))
        self._events.append(Carried(response.size))

    def _take_result(self, result: Result) -> None:
        turn, session = self._callers.pop(result.id, (None, ""))
        kind, name = outputs.name_of(result.use)
        thing = self._sorter.sort(result, turn, kind, name)
        self._events.append(thing)
        if turn and thing.counted:
            sent = size(result.use.result)
            output = Output(thing, kind, name, session, result.id, turn.request.time, sent)
            self._replay.judge(output, result, self._projects.get(session, ""))
            self._outputs.append(output)
