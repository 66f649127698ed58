from tokeneconomizer._compat.compress_decision import Decision, as_decision
from tokeneconomizer.compress import gate, options
from tokeneconomizer.compress.decision import MIN_GAIN_BYTES, MIN_GAIN_SHARE, passing
from tokeneconomizer.host import tool_results
from tokeneconomizer.web.source import Source

__all__ = ["MIN_GAIN_BYTES", "MIN_GAIN_SHARE", "Decision", "decide", "decide_page"]


def decide(
    command: str,
    output: str,
    exit_code: int,
    *,
    original_path: str,
    project: str = "",
    raw: bytes | None = None,
) -> Decision:
    result = tool_results.of_shell(command, output, exit_code, original_path).but(raw=raw)
    return as_decision(gate.judge(result, options.in_force(project), original_path))


def decide_page(
    origin: Source, data: bytes | str, host_bytes: int, *, is_cut: bool, original_path: str
) -> Decision:
    passed, chosen = passing("markup", host_bytes), options.in_force("")
    try:
        verdict = gate.judge_page(passed, origin, data, chosen, original_path, is_cut=is_cut)
    except Exception as error:
        verdict = passed.after(error)
    return as_decision(verdict or passed)
