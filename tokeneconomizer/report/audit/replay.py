"""Past output run through today's filters, and the largest outputs that none took."""

import heapq
from collections import Counter
from dataclasses import dataclass

from tokeneconomizer.compress import gate
from tokeneconomizer.compress.decision import Decision
from tokeneconomizer.compress.example import ORIGINAL_PATH
from tokeneconomizer.hook import originals
from tokeneconomizer.host import mcp_results
from tokeneconomizer.host.tool_result import ToolResult
from tokeneconomizer.report.audit.carry import Carried
from tokeneconomizer.web import source

_NOTE_START, _NOTE_CHARS = "[Left out: ", 2_000
ALREADY, CUT, OTHER_TOOL = "already_compressed", "cut_by_host", "other_tool"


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
        self.results = self.bytes = 0  # of all tools, as they were sent
        self.reasons: Counter[str] = Counter()
        self.eligible_bytes = 0
        self.avoidable: Counter[str] = Counter()  # bytes by command family
        self.carried_tokens = 0.0  # what those bytes cost, in effective tokens
        self.largest: list[Output] = []

    def judge(self, output: Output, result: ToolResult, project: str) -> None:
        self.results += 1
        self.bytes += output.bytes
        if result.id in self._intercepted or _has_note(result.text):
            output.reason = ALREADY
        elif originals.is_read_by(result.arguments):
            output.reason = "readback"
        elif result.cut:
            output.reason = CUT
        elif (decision := _decide(result, project)) is None:
            output.reason = "unfinished" if result.command else OTHER_TOOL
        else:
            output.reason = decision.reason
            output.avoidable = decision.host_bytes - decision.sent_bytes
            self.eligible_bytes += output.bytes * decision.eligible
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


def _decide(result: ToolResult, project: str) -> Decision | None:
    """None where the hooks would not have asked the gate."""
    if result.command and not (result.failed and result.exit_code is None):
        shown, code = (result.output, result.exit_code or 0) if result.failed else (result.text, 0)
        return gate.decide(
            result.command, shown, code, original_path=ORIGINAL_PATH, project=project
        )
    if result.tool.startswith(mcp_results.PREFIX) and not result.failed:
        origin = source.of_arguments(result.arguments)
        if origin and source.may_be_html(result.text):
            page = result.text.encode(errors="replace")
            return gate.decide_page(
                origin, page, len(page), is_cut=False, original_path=ORIGINAL_PATH
            )
    return None


def _has_note(result: str) -> bool:
    """For output from a machine whose ledger is not here."""
    note = result[-_NOTE_CHARS:].rpartition(_NOTE_START)[2]
    return _NOTE_START in result[-_NOTE_CHARS:] and " Original: " in note
