"""Past output run through today's filters, and the largest outputs that none took."""

import heapq
from collections import Counter
from dataclasses import dataclass
from functools import cache

from tokeneconomizer.compress import gate, options
from tokeneconomizer.compress.example import ORIGINAL_PATH
from tokeneconomizer.host.tool_result import ToolResult
from tokeneconomizer.report.audit.carry import Carried

_NOTE_START, _NOTE_CHARS = "[Left out: ", 2_000
ALREADY, CUT, OTHER_TOOL = "already_compressed", "cut_by_host", gate.OTHER_TOOL


@dataclass(slots=True)
class Output:
    carried: Carried
    kind: str
    name: str
    session: str
    tool_use_id: str
    time: float
    bytes: int
    reason: str = ""  # the gate's, or why it was not asked
    avoidable: int = 0  # bytes


class Replay:
    def __init__(self, intercepted: set[str], top: int) -> None:
        self._intercepted, self._top = intercepted, top
        self._options = cache(options.in_force)
        self.results = self.bytes = 0  # of all tools, as they were sent
        self.reasons: Counter[str] = Counter()
        self.eligible_bytes = 0
        self.avoidable: Counter[str] = Counter()  # bytes by command family
        self.carried_tokens = 0.0  # what those bytes cost, in effective tokens
        self.largest: list[Output] = []

    def judge(self, output: Output, result: ToolResult, project: str) -> None:
        self.results += 1
        self.bytes += output.bytes
        reason = gate.screen(result)
        if result.id in self._intercepted or _has_note(result.text):
            output.reason = ALREADY
        elif result.cut and reason != gate.READBACK:  # a transcript lacks the rest
            output.reason = CUT
        elif reason:
            output.reason = reason
        else:
            verdict = gate.judge(result, self._options(project), ORIGINAL_PATH)
            output.reason = verdict.reason
            output.avoidable = verdict.host_bytes - verdict.sent_bytes
            self.eligible_bytes += output.bytes * verdict.eligible
        self.reasons[output.reason] += 1
        if output.avoidable:
            self.avoidable[output.name] += output.avoidable

    def settle(self, outputs: list[Output]) -> None:
        """Once it is known what a conversation's outputs cost."""
        for output in outputs:
            if output.avoidable:
                self.carried_tokens += output.carried.cost * output.avoidable / output.carried.size
        untaken = (output for output in outputs if output.bytes and output.reason != ALREADY)
        self.largest = heapq.nlargest(
            self._top, [*self.largest, *untaken], key=lambda o: (o.bytes, o.time, o.tool_use_id)
        )


def _has_note(result: str) -> bool:
    """For output from a machine whose ledger is not here."""
    note = result[-_NOTE_CHARS:].rpartition(_NOTE_START)[2]
    return _NOTE_START in result[-_NOTE_CHARS:] and " Original: " in note
