"""The one way in: may this output be replaced, by what, and is that worth it?"""

from __future__ import annotations

from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.text import size
from tokeneconomizer.compress.decision import Decision, note
from tokeneconomizer.host import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tokeneconomizer.compress.run import Short
    from tokeneconomizer.web import source

__all__ = ["Decision", "decide", "decide_page"]

MIN_CHARS = 250
MAX_CHARS = 32_000_000
# An unfamiliar form costs the reader attention, so a slight gain is not taken.
MIN_GAIN_BYTES = 16
MIN_GAIN_SHARE = 0.05

_END_CHARS = 500
_WHOLE_RESPONSE = (0, 8, 22)  # success, and an HTTP error as wget and curl report one
_NEVER_CUT = ("json", "listing", "git-diff", "git-log", "curl")  # data is whole or untouched


def decide(
    command: str,
    output: str,
    exit_code: int,
    *,
    original_path: str,
    project: str = "",
    raw: bytes | None = None,
) -> Decision:
    """Never raises an Exception: on any fault, the original passes.

    `raw` is the output before it was decoded, where the caller has it: a page has its own charset.
    """
    decision = Decision("small", size(limits.as_sent(output, exit_code, original_path)))
    if len(output) < MIN_CHARS:
        return decision

    def reason() -> str:
        if len(output) > MAX_CHARS:
            return "too_large"
        return _replace_page(
            decision, command, output, raw, exit_code, original_path, project
        ) or _replace(decision, command, output, exit_code, original_path, project)

    return _guarded(decision, reason)


def decide_page(
    origin: source.Source, data: bytes | str, host_bytes: int, *, is_cut: bool, original_path: str
) -> Decision:
    """The same for a page that no shell printed. `is_cut`: the host would not send it whole."""
    decision = Decision("small", host_bytes)

    def reason() -> str:
        if not origin.is_public_page:
            return "markup"
        return _as_page(decision, origin, data, original_path, is_cut) or "markup"

    return _guarded(decision, reason)


def _guarded(decision: Decision, reason: Callable[[], str]) -> Decision:
    try:
        decision.reason = reason()
    except Fault as fault:
        decision.reason = "filter_slow" if fault.name == "filter_slow" else "filter_failed"
        decision.fault = (fault.name, str(fault))
    except Exception as error:
        # The error's own message could quote the output.
        decision.reason = "filter_failed"
        decision.fault = ("filter_failed", f"{decision.filter or 'gate'}: {type(error).__name__}")
    return decision


def _replace_page(
    decision: Decision,
    command: str,
    output: str,
    raw: bytes | None,
    exit_code: int,
    path: str,
    project: str,
) -> str | None:
    """The reason, or None where the output is for the other filters to judge."""
    if "curl" not in command and "wget" not in command:
        return None
    from tokeneconomizer.compress import rulefiles
    from tokeneconomizer.shell.command import parse
    from tokeneconomizer.web import source

    line = parse(command)
    origin = source.of_command(line) if source.may_be_html(output) else None
    if origin is None or exit_code not in _WHOLE_RESPONSE:
        return None
    if rules := rulefiles.of_user(project)[0]:
        from tokeneconomizer.compress.rule import TimeLimit

        with TimeLimit(len(output)):
            if any(rule.matches(line.real[0][0]) for rule in rules):
                return None
    if not origin.is_public_page:
        from tokeneconomizer.compress import select

        return "markup" if select.is_html(output) else None

    data = output if raw is None else raw
    is_cut = not exit_code and decision.host_bytes < size(limits.trimmed(output))
    reason = _as_page(decision, origin, data, path, is_cut)
    if decision.text is not None:
        decision.sent_bytes = size(limits.as_sent(decision.text, exit_code, path))
    return reason


def _as_page(
    decision: Decision, origin: source.Source, data: bytes | str, path: str, is_cut: bool
) -> str | None:
    from tokeneconomizer import settings
    from tokeneconomizer.settings.sections.web import Web

    if not settings.get(Web).enabled:
        return "web_off"
    from tokeneconomizer.web.replace import replace

    room = decision.host_bytes - int(_least_gain(decision))
    return replace(decision, origin, data, path, room=room, may_outline=is_cut)


def _least_gain(decision: Decision) -> float:
    return max(MIN_GAIN_BYTES, MIN_GAIN_SHARE * decision.host_bytes)


def _replace(
    decision: Decision, command: str, output: str, exit_code: int, path: str, project: str
) -> str:
    """Fill in the replacement, if there is to be one, and return the reason."""
    if _is_binary(output):
        return "binary"

    from tokeneconomizer.compress import select
    from tokeneconomizer.shell.command import parse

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

    least_gain = _least_gain(decision)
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


def _with_note(short: Short, exit_code: int, path: str) -> str:
    if not short.left_out or (short.all_passed and exit_code == 0):
        return short.text
    return f"{short.text}\n{note(short.left_out, path)}".lstrip("\n")


def _ends(text: str, path: str) -> str:
    """The start and the end of a failure that is too long in any form, within the host's limit."""
    ending = note("noise, and the middle at [...]", path)
    data = text.encode()
    room = min(max(limits.FAILURE_CHARS - size(ending) - 10, 3), len(data))
    head = data[: room // 3].decode(errors="ignore")
    tail = data[len(data) - room * 2 // 3 :].decode(errors="ignore")
    head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
    return f"{head}\n[...]\n{tail}\n{ending}\n"
