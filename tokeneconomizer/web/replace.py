"""What is sent in a page's place: its Markdown where that fits, and else an outline."""

from __future__ import annotations

from tokeneconomizer.base.text import plural, size
from tokeneconomizer.compress.decision import note
from tokeneconomizer.web import charset, response, tree
from tokeneconomizer.web.page import Page

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.compress.decision import Decision
    from tokeneconomizer.web.source import Source

MAX_BYTES = 8_000_000


def replace(
    decision: Decision,
    source: Source,
    data: bytes | str,
    path: str,
    *,
    room: int,
    may_outline: bool,
) -> str | None:
    """Fill in a replacement of at most `room` bytes, and return the reason. None if it is no page.

    `may_outline` is for output that the host would not have sent whole either.
    """
    data_bytes = size(data) if isinstance(data, str) else len(data)
    if data_bytes > MAX_BYTES:
        return "too_large"
    # Text that the host has decoded no longer is in the charset that it declares.
    output = data if isinstance(data, str) else charset.decode(data)
    parts = response.split(output.replace("\0", ""))
    if parts is None:
        return None
    decision.filter = "web"
    try:
        page = Page(parts, source)
    except tree.TooComplex:
        return "too_large"
    if not page.markdown:
        return "unrecognised"

    text = _joined(parts.before, page.markdown, parts.after, note("markup, boilerplate", path))
    if size(text) >= data_bytes:
        return "no_gain"
    decision.whole = text
    if size(text) > room:
        text = _outlined(decision, page, parts, path, room) if may_outline else ""
    if not text:
        return "no_gain"
    decision.text, decision.sent_bytes, decision.needs_original = text, size(text), True
    return "compressed"


def _outlined(
    decision: Decision, page: Page, parts: response.Response, path: str, room: int
) -> str:
    from tokeneconomizer.web.outline import outline

    saved = _joined(parts.before, page.markdown, parts.after)
    saved_path = path.removesuffix(".txt") + ".md"
    title = f"# {page.title}" if page.title else ""
    lines = plural(saved.count("\n"), "line")
    where = f"[Outline by line number. The page as Markdown, {lines}: {saved_path}]"
    end = note("the text", path)
    # Headers are in the saved file too, so where they are long their status lines must do.
    statuses = "\n".join(line for line in parts.before.split("\n") if "HTTP/" in line[:7])
    before = parts.before if size(parts.before) < room // 4 else statuses
    start = _joined(before, page.remark, title, where)
    finish = _joined(parts.after, end)
    spare = room - size(start) - size(finish) - 1
    if spare < 0:
        return ""
    decision.markdown = (saved_path, saved)
    return f"{start}{outline(saved, spare)}\n{finish}"


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"
