"""Fitting the filters' short form, with its note, into less than the host would have sent."""

import re

from tokeneconomizer.base.text import size
from tokeneconomizer.claude import limits
from tokeneconomizer.output.attempt import Shortener
from tokeneconomizer.output.decision import Options, Verdict, note
from tokeneconomizer.output.run import Short
from tokeneconomizer.output.shell.command import ShellLine

_END_CHARS = 500
_BOTH_ENDS = "ends"  # stands for a filter's name where only the middle was cut
# How test runners name a test that failed.
_FAILED_TEST = re.compile(
    r"(?m)^ *(?:--- FAIL: (\S+)|(?:FAIL|ERROR): (\w+) \(|FAILED (\S+::\S+)|FAIL  (.+)|● (.+)|"
    r"not ok \d+ - (.+)|\(fail\) (.+)|test (\S+) \.\.\. FAILED)"
)


def judge(
    passed: Verdict, line: ShellLine, output: str, status: int, options: Options, path: str
) -> Verdict:
    shortener = Shortener(line, output, status, options.rules)
    passed = passed.but(fault=options.rules_fault if line.main else None)
    try:
        short = shortener.shorten()
        if short and status and len(_with_note(short, status, path)) > limits.FAILURE_CHARS:
            short = shortener.shorten(tight=True) or short
    except Exception as error:
        return passed.but(filter=shortener.filter).after(error)
    passed = passed.but(filter=shortener.filter, reason="no_gain")
    is_unread = short is None and status and size(output) > options.byte_limit
    if is_unread and (len(line.real) > 1 or _FAILED_TEST.search(output)):
        # The host would not read as far as the step or the tests that failed.
        short, passed = Short([output.removesuffix("\n")]), passed.but(filter=_BOTH_ENDS)
    if short is None:
        unfiltered = "no_filter" if line.main else "compound"
        return passed.but(reason="unrecognised" if passed.filter else unfiltered)
    text = _with_note(short, status, path) + ("\n" if output.endswith("\n") else "")
    if size(text) >= size(output) and passed.filter != _BOTH_ENDS:
        return passed

    def gain(text: str) -> int:
        """The bytes that `text` avoids, or -1 if the host would not deliver its end."""
        sent = limits.as_sent(text, status, path, options.byte_limit)
        return passed.host_bytes - size(sent) if sent.endswith(text.strip()[-_END_CHARS:]) else -1

    least_gain = passed.least_gain
    if status and passed.host_bytes < size(output.rstrip()):
        least_gain = 0  # the host cuts this run, so showing more of it is a gain at equal size
        if gain(text) < 0 or len(text) > limits.FAILURE_CHARS:
            if not shortener.may_cut:
                return passed
            text = _ends(short, path)
    if (avoided := gain(text)) < least_gain:
        return passed
    return passed.but(
        reason="compressed",
        text=text,
        sent_bytes=passed.host_bytes - avoided,
        needs_original=text.rstrip("\n").endswith(f" {path}]"),
    )


def _with_note(short: Short, exit_code: int, path: str) -> str:
    if not short.left_out or (short.all_passed and exit_code == 0):
        return short.text
    return f"{short.text}\n{note(short.left_out, path)}".lstrip("\n")


def _ends(short: Short, path: str) -> str:
    """The start and the end of a failure that is too long in any form, within the host's limit.

    The names of the tests that failed stand between the two, in up to half of the room.
    """
    ending = note(", ".join(filter(None, [short.left_out, "the middle at [...]"])), path)
    data = short.text.encode()
    room = min(max(limits.FAILURE_CHARS - size(ending) - 10, 3), len(data))
    failed = dict.fromkeys("".join(found) for found in _FAILED_TEST.findall(short.text))
    names = f"[Failed: {', '.join(failed)}]\n" if failed else ""
    if size(names) > room // 2:
        names = names.encode()[: room // 2].decode(errors="ignore") + " ...]\n"
    room -= size(names)
    head = data[: room // 3].decode(errors="ignore")
    tail = data[len(data) - room * 2 // 3 :].decode(errors="ignore")
    head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
    return f"{head}\n[...]\n{names}{tail}\n{ending}\n"
