from tokeneconomizer.guard.loops import Loop, Tracker
from tokeneconomizer.host.tool_result import ToolResult


def follow(tracker: Tracker, use: ToolResult) -> Loop | None:
    return tracker.follow(use)
