"""What each part of an audit is called."""

from typing import NamedTuple

from tokeneconomizer.cost import trace

NOTHING = "nothing to change"


class About(NamedTuple):
    title: str
    estimate: bool
    counts: str  # what a line's count is of
    action: str = NOTHING


PARTS = {
    trace.PREFIX: About("Fixed prefix", True, "Requests"),
    trace.REWRITES: About("Cache rewrites", True, "Times"),
    trace.TOOL_OUTPUT: About("Tool output", True, "Results"),
    trace.READS: About("Repeated reads", True, "Times"),
    trace.LOOPS: About("Failure loops", True, "Repeats"),
    trace.SUBAGENTS: About("Subagents", False, "Requests"),
    trace.OUTPUT: About("Writing the output", False, "Requests"),
    trace.INPUTS: About("Carrying tool inputs", True, "Calls"),
    trace.THINKING: About("Carrying thinking", True, ""),
    trace.REPLIES: About("Carrying replies", True, ""),
    trace.PROMPTS: About("Prompts", True, "Times"),
    trace.COMPACTIONS: About("Compactions", True, "Items"),
    trace.SIDE: About("Side requests", False, "Times"),
    trace.OVERHEAD: About("Plugin overhead", False, ""),
    trace.UNKNOWN: About("Unknown context", False, "Requests"),
    trace.REMAINDER: About("Remainder", True, ""),
}
