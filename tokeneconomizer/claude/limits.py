"""What Claude Code sends the model for a Bash result. An end-to-end test pins each rule."""

import os

from tokeneconomizer.base.text import size

SUCCESS_CHARS = 30_000  # past this many bytes, a success becomes a path and a preview
READ_CHARS = 30_000  # the host reads no more bytes of a failure than this
FAILURE_CHARS = 10_000  # of which it sends the two ends
PREVIEW_CHARS = 2_000
NO_OUTPUT = "(Bash completed with no output)"
# What the mod has the host read of a command's output, where the user has set no limit. It is one
# short of the most that the host allows, so that a nested host can tell it from a user's own.
RAISED_READ_BYTES = 149_999

_LEAST_SETTING, _MOST_SETTING, _MOST_VARIABLE = 4_000, 128_000, 150_000
_FAILURE_SLACK = 1_024  # a failure this little over the limit is still sent whole
_CUT_STARTS, _CUT_ENDS = "\n\n... [", " characters truncated] ...\n\n"


def as_sent(output: str, exit_code: int, saved_path: str, limit: int | None = None) -> str:
    """The tool result for this output. `saved_path` is where the host would keep a long one."""
    data, limit = output.encode(errors="replace"), limit or byte_limit()
    head = output if len(data) <= limit else data[:limit].decode(errors="replace")
    if exit_code:
        return _both_ends(f"Exit code {exit_code}\n{head}".rstrip())
    if len(data) <= limit:
        return trimmed(output) or NO_OUTPUT
    return preview(head, len(data), saved_path)


def within_usual_bytes(failure: str) -> str:
    """A failure that was read past the usual limit, in no more bytes than it would have had.

    The host counts its two ends in characters, and those of the true end may be wider than those
    that stood at the limit, which may all be of one byte.
    """
    units = _units(failure)
    head, rest = _text(units[:FAILURE_CHARS]), _text(units[FAILURE_CHARS:])
    note, _, tail = rest.partition(_CUT_ENDS)
    count = note.removeprefix(_CUT_STARTS)
    if not (count != note and count.isdecimal() and len(count) < 10):
        count, tail = "0", rest
    ends = head.partition("\n")[2] + tail
    least_bytes = size(ends.replace("\ufffd", "?")) + int(count)
    if least_bytes <= READ_CHARS:  # the host may have read as far by itself
        return failure
    room = FAILURE_CHARS // 2 - max(len(count) - len(str(READ_CHARS)), 0)
    if count == "0":  # it is so wide that the host would not have cut what it read
        room = READ_CHARS - size(f"{head}{_CUT_STARTS}{FAILURE_CHARS}{_CUT_ENDS}")
    end = tail.encode(errors="replace")[-room:].decode(errors="ignore")
    return f"{head}{_CUT_STARTS}{int(count) + length(tail) - length(end)}{_CUT_ENDS}{end}"


def trimmed(output: str) -> str:
    """Without leading blank lines and trailing space."""
    first_text = len(output) - len(output.lstrip())
    return output[output.rfind("\n", 0, first_text) + 1 :].rstrip()


def preview(head: str, whole_bytes: int, saved_path: str) -> str:
    shown = _text(_units(trimmed(head)[:PREVIEW_CHARS])[: 2 * PREVIEW_CHARS])
    if (line_end := shown.rfind("\n")) > PREVIEW_CHARS // 2:
        shown = shown[:line_end]
    amount, unit = (
        (whole_bytes / 1024, "KB") if whole_bytes < 2**20 else (whole_bytes / 2**20, "MB")
    )
    told = f"{amount:.1f}".removesuffix(".0") + unit
    return (
        f"<persisted-output>\nOutput too large ({told}). Full output saved to: {saved_path}\n\n"
        f"Preview (first 2KB):\n{shown}\n...\n</persisted-output>"
    )


def read_limit(setting: int | None = None) -> int:
    """The bytes of an output that the host reads. `setting` is the user's `bashOutputMaxChars`."""
    if setting:
        return min(max(setting, _LEAST_SETTING), _MOST_SETTING)
    variable = os.environ.get("BASH_MAX_OUTPUT_LENGTH", "")
    chosen = int(variable) if variable.isdecimal() and len(variable) < 20 else 0
    return READ_CHARS if chosen in (0, RAISED_READ_BYTES) else min(chosen, _MOST_VARIABLE)


def byte_limit(setting: int | None = None) -> int:
    """The bytes of a success that are sent whole. The variable can only lower them."""
    return read_limit(setting) if setting else min(read_limit(), SUCCESS_CHARS)


def length(text: str) -> int:
    return len(_units(text)) // 2


def _both_ends(text: str) -> str:
    units = _units(text)
    left_out = len(units) // 2 - FAILURE_CHARS
    if left_out <= _FAILURE_SLACK:
        return text
    note = f"{_CUT_STARTS}{left_out}{_CUT_ENDS}"
    return _text(units[:FAILURE_CHARS]) + note + _text(units[-FAILURE_CHARS:])


def _units(text: str) -> bytes:
    """The host counts characters as JavaScript does: in UTF-16 units, two bytes each."""
    return text.encode("utf-16-le", errors="replace")


def _text(units: bytes) -> str:
    return units.decode("utf-16-le", errors="ignore")
