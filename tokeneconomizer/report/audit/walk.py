"""Walking the transcripts, one at a time, beside the ledger's requests."""

import time
from collections.abc import Callable

from tokeneconomizer.base.text import size
from tokeneconomizer.host.tool_result import ToolResult
from tokeneconomizer.report.audit import outputs
from tokeneconomizer.report.audit.carry import Carried, Context
from tokeneconomizer.report.audit.outputs import Outputs, Turn
from tokeneconomizer.report.audit.replay import Output, Replay
from tokeneconomizer.report.audit.requests import Request, Requests, copy_of
from tokeneconomizer.report.audit.tally import Tally
from tokeneconomizer.transcript import find, prefix, steps
from tokeneconomizer.transcript.conversation import IMAGE_BYTES, Conversation, Offer
from tokeneconomizer.transcript.steps import Compaction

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
        self._last: Request | None = None  # the last with known usage
        self._typed = False

    def read(self, advance: Callable[[int], None]) -> None:
        for step in self._conversation.steps(advance):
            if isinstance(step, steps.Request):
                self._take_request(step)
            elif isinstance(step, steps.Call):
                self._take_result(step.result)
            elif isinstance(step, steps.Attachment):
                self._events.append(Carried(size(step.text) + step.images * IMAGE_BYTES))
            elif isinstance(step, steps.Prompt):
                self._events.append(Carried(size(step.sent) + step.images * IMAGE_BYTES))
                self._typed = step.in_terminal and not (step.is_command or step.has_attachments)
                self._sorter.prompted()
            elif isinstance(step, Offer | Compaction):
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

    def _take_request(self, step: steps.Request) -> None:
        step.session = step.session or self._conversation.session
        claimed = self._requests.claim(step, subagent=bool(self._conversation.agent))
        request, calls = claimed or copy_of(step), step.calls
        if request.context:
            if request.before is None:  # in a fork, the request before is the parent's
                request.follow(self._last)
            request.opening = self._last.opening if self._last else request.opening
            self._last = request
        turn, self._typed = Turn(request, self._typed, len(calls)), False
        self._callers |= {call.id: (turn, step.session) for call in calls}
        said = size(step.reply) + sum(prefix.json_size(call.arguments) for call in calls)
        self._events += [turn, Carried(said)]

    def _take_result(self, result: ToolResult) -> None:
        turn, session = self._callers.pop(result.id, (None, ""))
        kind, name = outputs.name_of(result)
        thing = self._sorter.sort(result, turn, kind, name)
        self._events.append(thing)
        if turn and thing.counted:
            sent = size(result.text)
            output = Output(thing, kind, name, session, result.id, turn.request.time, sent)
            self._replay.judge(output, result, self._projects.get(session, ""))
            self._outputs.append(output)
