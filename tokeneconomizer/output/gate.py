"""The one way in: may this result be replaced, by what, and is that worth it?

Every tool result meets this module, so the filters are imported only for one that they may take.
"""

from tokeneconomizer.base import values
from tokeneconomizer.base.text import size
from tokeneconomizer.claude import limits, originals
from tokeneconomizer.claude.tool_result import MCP_PREFIX, ToolResult
from tokeneconomizer.output import select
from tokeneconomizer.output.decision import Options, Verdict, unchanged
from tokeneconomizer.output.shell.command import parse
from tokeneconomizer.output.web import source

MIN_CHARS = 250
MAX_CHARS = 32_000_000
OTHER_TOOL, READBACK = "other_tool", "readback"

_NOT_UTF_8 = "\ufffd"  # the host's stand-in for a byte that is not UTF-8
_CHARS_PER_NUL = 200  # with fewer NULs it is text that quotes one, as a test's name may
_WHOLE_RESPONSE = (0, 8, 22)  # success, and an HTTP error as wget and curl report one


def screen(result: ToolResult, *, enabled: bool = True) -> str | None:
    """Why the result passes whatever the filters are. Only with None is `judge` to be asked."""
    if result.obstacle:
        return result.obstacle
    if originals.is_read_by(result.arguments):
        return READBACK
    if result.tool != "Bash" and not _page_in(result):
        return OTHER_TOOL
    if not enabled:
        return "switched_off"
    is_small = result.tool == "Bash" and not result.saved_path and len(result.parts[0]) < MIN_CHARS
    return "small" if is_small else None


def judge(result: ToolResult, options: Options, path: str) -> Verdict:
    """`path` is where the original would be saved. On any Exception, the original passes."""
    status = result.exit_code or 0 if result.failed else 0
    page = _page_in(result)
    if page:
        passed = unchanged("markup", result.host_bytes - result.bytes_beside(page[1]))
    elif result.tool == "Bash":
        passed = unchanged("small", result.host_bytes - result.remark_bytes)
    else:
        return unchanged(OTHER_TOOL, result.host_bytes)
    try:
        if not page:
            return _judge_command(passed, result, status, options, path)
        origin, part = page
        verdict = judge_page(
            passed, origin, result.parts[part], options, path, is_cut=bool(result.saved_path)
        )
        return (verdict or passed).but(part=part)
    except Exception as error:
        return passed.after(error)


def judge_page(
    passed: Verdict,
    origin: source.Source,
    data: bytes | str,
    options: Options,
    path: str,
    *,
    is_cut: bool,
) -> Verdict | None:
    """None if it is no public page. `is_cut`: the host would not send it whole."""
    if not origin.is_public_page:
        return None
    if options.web_fault:
        return passed.but(reason="filter_failed", fault=options.web_fault)
    if not options.web:
        return passed.but(reason="web_off")
    from tokeneconomizer.output import pages

    room = passed.host_bytes - int(passed.least_gain)
    return pages.judge(passed, origin, data, path, room=room, may_outline=is_cut)


def _page_in(result: ToolResult) -> tuple[source.Source, int] | None:
    """Where an MCP tool's one page came from, and which part it is."""
    is_mcp = result.tool.startswith(MCP_PREFIX) and not result.failed
    if not (is_mcp and (origin := source.of_arguments(result.arguments))):
        return None
    found = [at for at, part in enumerate(result.parts) if source.may_be_html(part)]
    return (origin, found[0]) if len(found) == 1 else None


def _judge_command(
    passed: Verdict, result: ToolResult, status: int, options: Options, path: str
) -> Verdict:
    output = result.parts[0]
    if not MIN_CHARS <= len(output) <= MAX_CHARS:
        return passed.but(reason="small" if len(output) < MIN_CHARS else "too_large")
    if verdict := _judge_fetched(passed, result, status, options, path):
        return verdict
    if _is_binary(output):
        return passed.but(reason="binary")
    if select.is_verbatim(line := parse(result.command)) and select.is_all_data(line):
        return passed.but(reason="verbatim")
    from tokeneconomizer.output import fitting

    return fitting.judge(passed, line, output, status, options, path)


def _judge_fetched(
    passed: Verdict, result: ToolResult, status: int, options: Options, path: str
) -> Verdict | None:
    """None where the output is for the other filters to judge."""
    line, output = parse(result.command), result.parts[0]
    origin = source.of_command(line)
    if not (origin and status in _WHOLE_RESPONSE and source.may_be_html(output)):
        return None
    if options.rules:
        from tokeneconomizer.output.rule import Rule, TimeLimit

        with TimeLimit(len(output)):
            if any(Rule(*rule).matches(line.real[0][0]) for rule in options.rules):
                return None
    if not origin.is_public_page:
        return passed.but(reason="markup") if select.is_html(output) else None
    is_cut = not status and passed.host_bytes < size(limits.trimmed(output))
    # The host has read the page as UTF-8. Only where that lost characters do its bytes tell more.
    page = result.raw if result.raw and _NOT_UTF_8 in output else output
    verdict = judge_page(passed, origin, page, options, path, is_cut=is_cut)
    if verdict is None or verdict.text is None:
        return verdict
    sent = limits.as_sent(verdict.text, status, path, options.byte_limit)
    return verdict.but(sent_bytes=size(sent))


def _is_binary(output: str) -> bool:
    has_bad_characters = _NOT_UTF_8 in output or values.text(output) != output
    return has_bad_characters or output.count("\0") * _CHARS_PER_NUL > len(output)
