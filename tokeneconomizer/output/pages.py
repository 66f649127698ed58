"""What is sent in a page's place: its Markdown where that fits, and else an outline."""

import re

from w3lib.encoding import html_to_unicode

from tokeneconomizer.base.text import plural, size
from tokeneconomizer.output.decision import Verdict, note
from tokeneconomizer.output.web import response, tree
from tokeneconomizer.output.web.outline import outline
from tokeneconomizer.output.web.page import Page
from tokeneconomizer.output.web.source import Source

MAX_BYTES = 8_000_000

_MARKUP = re.compile(rb"^[ \t]*<[!?a-zA-Z]", re.M)
_CONTENT_TYPE = re.compile(rb"^(?:< |  )?content-type:(.*)", re.M | re.I)


def judge(
    passed: Verdict, source: Source, data: bytes | str, path: str, *, room: int, may_outline: bool
) -> Verdict | None:
    """A replacement of at most `room` bytes, or why there is none. None if it is no page.

    `may_outline` is for output that the host would not have sent whole either.
    """
    data_bytes = size(data) if isinstance(data, str) else len(data)
    if data_bytes > MAX_BYTES:
        return passed.but(reason="too_large")
    # Text that the host has decoded no longer is in the charset that it declares.
    output = data if isinstance(data, str) else _decoded(data)
    parts = response.split(output.replace("\0", ""))
    if parts is None:
        return None
    passed = passed.but(filter="web", reason="no_gain")
    try:
        page = Page(parts, source)
    except tree.TooComplex:
        return passed.but(reason="too_large")
    except Exception as error:
        return passed.after(error)
    if not page.markdown:
        return passed.but(reason="unrecognised")

    text = _joined(parts.before, page.markdown, parts.after, note("markup, boilerplate", path))
    if size(text) >= data_bytes:
        return passed
    passed = passed.but(whole=text)
    if size(text) <= room:
        return _sending(passed, text)
    return _outlined(passed, page, parts, path, room) if may_outline else passed


def _sending(passed: Verdict, text: str) -> Verdict:
    return passed.but(reason="compressed", text=text, sent_bytes=size(text), needs_original=True)


def _outlined(
    passed: Verdict, page: Page, parts: response.Response, path: str, room: int
) -> Verdict:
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
        return passed
    text = f"{start}{outline(saved, spare)}\n{finish}"
    return _sending(passed, text).but(markdown=(saved_path, saved))


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def _decoded(data: bytes) -> str:
    """As a browser reads it. If curl or wget printed headers, those of the last response count."""
    headers = _MARKUP.split(data, maxsplit=1)[0]
    content_type = [b"", *_CONTENT_TYPE.findall(headers)][-1]
    return html_to_unicode(content_type.decode("latin-1"), data)[1]
