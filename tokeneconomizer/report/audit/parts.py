"""What each part of an audit is called."""

from typing import NamedTuple

from tokeneconomizer.cost import trace

NOTHING = "nothing to change"


class PartInfo(NamedTuple):
    title: str
    estimate: bool
    counts: str  # what a line's count is of
    action: str = NOTHING


PARTS = {
    trace.PREFIX: PartInfo("Fixed prefix", True, "Requests"),
    trace.REWRITES: PartInfo("Cache rewrites", True, "Times"),
    trace.TOOL_OUTPUT: PartInfo("Tool output", True, "Results"),
    trace.READS: PartInfo("Repeated reads", True, "Times"),
    trace.LOOPS: PartInfo("Failure loops", True, "Repeats"),
    trace.SUBAGENTS: PartInfo("Subagents", False, "Requests"),
    trace.OUTPUT: PartInfo("Writing the output", False, "Requests"),
    trace.INPUTS: PartInfo("Carrying tool inputs", True, "Calls"),
    trace.THINKING: PartInfo("Carrying thinking", True, ""),
    trace.REPLIES: PartInfo("Carrying replies", True, ""),
    trace.PROMPTS: PartInfo("Prompts", True, "Times"),
    trace.COMPACTIONS: PartInfo("Compactions", True, "Items"),
    trace.SIDE: PartInfo("Side requests", False, "Times"),
    trace.OVERHEAD: PartInfo("Plugin overhead", False, ""),
    trace.UNKNOWN: PartInfo("Unknown context", False, "Requests"),
    trace.REMAINDER: PartInfo("Remainder", True, ""),
}
