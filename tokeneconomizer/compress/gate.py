"""The one way in: may this output be replaced, by what, and is that worth it?"""

from __future__ import annotations

from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.text import size
from tokeneconomizer.compress.decision import Decision
from tokeneconomizer.host import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.compress.run import Short

__all__ = ["Decision", "decide"]

MIN_CHARS = 250
MAX_CHARS = 32_000_000
# An unfamiliar form costs the reader attention, so a slight gain is not taken.
MIN_GAIN_BYTES = 16
MIN_GAIN_SHARE = 0.05

_END_CHARS = 500
_NEVER_CUT = ("json", "listing", "git-diff", "git-log", "curl")  # data is whole or untouched


def decide(
    command: str, output: str, exit_code: int, *, original_path: str, project: str = ""
) -> Decision:
    """Never raises an Exception: on any fault, the original passes."""
    decision = Decision("small", size(limits.as_sent(output, exit_code, original_path)))
    if len(output) < MIN_CHARS:
        return decision
    try:
        decision.reason = _replace(decision, command, output, exit_code, original_path, project)
    except Fault as fault:
        decision.reason = "filter_slow" if fault.name == "filter_slow" else "filter_failed"
        decision.fault = (fault.name, str(fault))
    except Exception as error:
        # The error's own message could quote the output.
        decision.reason = "filter_failed"
        decision.fault = ("filter_failed", f"{decision.filter or 'gate'}: {type(error).__name__}")
    return decision


def _replace(
    decision: Decision, command: str, output: str, exit_code: int, path: str, project: str
) -> str:
    """Fill in the replacement, if there is to be one, and return the reason."""
    if len(output) > MAX_CHARS:
        return "too_large"
    if _is_binary(output):
        return "binary"

    from tokeneconomizer.compress import select
    from tokeneconomizer.compress.command import parse

    line = parse(command)
    if select.is_verbatim(line):
        return "verbatim"

    from tokeneconomizer.compress.attempt import Attempt

    attempt = Attempt(decision, line, output, exit_code, project)
    short = attempt.shorten()
    if short is None:
        return "unrecognised" if decision.filter else "no_filter" if line.main else "compound"
    text = _with_note(short, exit_code, path)
    if exit_code and len(text) > limits.FAILURE_CHARS:
        short = attempt.shorten(tight=True) or short
        text = _with_note(short, exit_code, path)
    if output.endswith("\n"):
        text += "\n"
    if size(text) >= size(output):
        return "no_gain"

    least_gain = max(MIN_GAIN_BYTES, MIN_GAIN_SHARE * decision.host_bytes)
    if exit_code and decision.host_bytes < size(output.rstrip()):
        least_gain = 0  # the host cuts this run, so showing more of it is a gain at equal size
        if _gain(decision, text, exit_code, path) < 0 and decision.filter not in _NEVER_CUT:
            text = _ends(short.text, path)
    gain = _gain(decision, text, exit_code, path)
    if gain < least_gain:
        return "no_gain"
    decision.text, decision.sent_bytes = text, decision.host_bytes - gain
    decision.needs_original = text.rstrip("\n").endswith(f" {path}]")
    return "compressed"


def _gain(decision: Decision, text: str, exit_code: int, path: str) -> int:
    """The bytes that `text` avoids, or -1 if the host would not deliver its end."""
    sent = limits.as_sent(text, exit_code, path)
    arrives = sent.endswith(text.strip()[-_END_CHARS:])
    return decision.host_bytes - size(sent) if arrives else -1


def _is_binary(output: str) -> bool:
    if "\0" in output or "\ufffd" in output:  # the host's stand-in for a byte that is not UTF-8
        return True
    try:
        output.encode()
    except UnicodeEncodeError:
        return True
    return False


def _note(left_out: str, path: str) -> str:
    return f"[Left out: {left_out}. Original: {path}]"


def _with_note(short: Short, exit_code: int, path: str) -> str:
    if not short.left_out or (short.all_passed and exit_code == 0):
        return short.text
    return f"{short.text}\n{_note(short.left_out, path)}".lstrip("\n")


def _ends(text: str, path: str) -> str:
    """The start and the end of a failure that is too long in any form, within the host's limit."""
    note = _note("noise, and the middle at [...]", path)
    data = text.encode()
    room = min(max(limits.FAILURE_CHARS - size(note) - 10, 3), len(data))
    head = data[: room // 3].decode(errors="ignore")
    tail = data[len(data) - room * 2 // 3 :].decode(errors="ignore")
    head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
    return f"{head}\n[...]\n{tail}\n{note}\n"
