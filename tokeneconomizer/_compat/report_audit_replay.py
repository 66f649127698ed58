from dataclasses import dataclass, replace

from tokeneconomizer._compat.report_audit_carry import Carried
from tokeneconomizer.compress import options
from tokeneconomizer.compress.gate import OTHER_TOOL
from tokeneconomizer.cost import results
from tokeneconomizer.cost.outputs import Outputs
from tokeneconomizer.cost.results import ALREADY, CUT
from tokeneconomizer.host.tool_result import ToolResult

__all__ = ["ALREADY", "CUT", "OTHER_TOOL", "Output", "Replay"]


@dataclass
class Output:
    carried: Carried
    kind: str
    name: str
    session: str
    tool_use_id: str
    time: float
    bytes: int
    reason: str = ""
    avoidable: int = 0


class Replay(Outputs):
    def __init__(self, intercepted: set[str], top: int) -> None:
        super().__init__(top)
        self.intercepted = intercepted

    def judge(self, output: Output, result: ToolResult, project: str) -> None:
        judged = results.judge(result, options.in_force(project))
        if result.id in self.intercepted:
            judged = replace(judged, reason=ALREADY, eligible=False, avoidable=0)
        output.reason, output.avoidable = judged.reason, judged.avoidable
        self.count(judged, 0.0)

    def settle(self, outputs: list[Output]) -> None:
        shortened = (each for each in outputs if each.avoidable)
        self.carried_tokens += sum(o.carried.cost * o.avoidable / o.bytes for o in shortened)
        self.rank(o for o in outputs if o.bytes and o.reason != ALREADY)  # type: ignore[misc]
