from tokeneconomizer.cost.trace import LOOPS, OVERHEAD, PREFIX, READS, REMAINDER, TOOL_OUTPUT

__all__ = ["LOOPS", "OVERHEAD", "PREFIX", "READS", "REMAINDER", "TOOL_OUTPUT"]
