"""Telling the HTML in a tool's output from what was printed around it, which is kept."""

import re

from tokeneconomizer.output.web.source import HEAD_CHARS

_FIRST_TAG = re.compile(r"(?:^|(?<=\] ))[ \t\ufeff]*<[!?a-zA-Z]", re.M)
_DOCUMENT = re.compile(
    r"(?:[\s\ufeff]|<\?xml[^>]*>|<!--.*?-->)*+<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S
)
_LOGS = ("HTTP/", "* ", "--20")
_MOST_BEFORE = 500  # characters of other text than a log
_STATUS = re.compile(r"^(?:< |  )?HTTP/[\d.]+ (\d{3})(?: ([^\r\n]*))?\r?$", re.M)
_LOCATION = re.compile(r"^(?:< |  )?location: *(\S+)", re.M | re.I)
_TYPE = re.compile(r"^(?:< |  )?content-type: *(\S+)", re.M | re.I)
# curl writes these to stderr, so they can land in the middle of the body.
_TRACE = (
    r"[{}] \[\d+ bytes data\]\n|\* (?:Connection #\d+ to host|Closing connection|"
    r"Connection state changed|old SSL session|(?:TLSv1\.\d|\(\d+\)) \((?:IN|OUT)\), TLS).{0,80}\n"
)
# So can a frame of its meter, even in the middle of a line.
METER = re.compile(
    r"  % Total +% Received % Xferd .{0,80}\n +Dload +Upload .{0,80}\n|"
    r"\r(?=[ \d]{3} )[ \d.:kMGTPdh-]{78}\n?"
)
_CURL_ERROR = r"curl: \(\d+\) .{0,300}\n"


class Response:
    def __init__(self, before: str, html: str, after: str) -> None:
        self.before, self.html, self.after = before, html, after
        statuses = _STATUS.findall(before)
        code, reason = statuses[-1] if statuses else ("", "")
        self.error = f"HTTP {code} {reason}".strip() if code >= "400" else ""
        self.has_headers = bool(statuses)
        # The last response's Location, if it has one, was not followed.
        last = before.rfind("HTTP/")
        self.redirects: list[str] = _LOCATION.findall(before[: max(last, 0)])


def split(output: str) -> Response | None:
    """None unless the output is one HTML document, with at most headers or a log before it."""
    if "% Total" in output[:HEAD_CHARS]:
        output = METER.sub("", output)
    is_verbose = "\n< HTTP/" in output[:HEAD_CHARS] and output.lstrip().startswith("* ")
    if is_verbose:
        output = re.sub(_TRACE, "", output)
    first = _FIRST_TAG.search(output, 0, HEAD_CHARS)
    if not first or not _DOCUMENT.match(output, first.start()):
        return None
    before, html = output[: first.start()], output[first.start() :]
    if not _is_preamble(before.strip()):
        return None
    end = _end_of(html)
    html, after = html[:end], html[end:]
    if before.startswith("--20") and re.search(r"\n +0K ", html):
        return None  # wget's dots fall between any two bytes, and cannot be told from the text
    errors = re.findall(_CURL_ERROR, html) if "curl: (" in html else []
    after = "".join([*(error for error in errors if "<" not in error), after])
    return Response(before.replace("\r\n", "\n").strip(), html, after.strip())


def _is_preamble(text: str) -> bool:
    if text.startswith(_LOGS):
        return all("html" in kind.lower() for kind in _TYPE.findall(text)[-1:])
    is_document = text.startswith(("{", '["', "#", "---")) or "```" in text
    return len(text) <= _MOST_BEFORE and not is_document


def _end_of(html: str) -> int:
    """After the last tag. What `--write-out` or `echo` prints comes later."""
    closed = max(html.rfind("</html>"), html.rfind("</HTML>"))
    if closed < 0:
        return html.rfind(">") + 1
    end = closed + len("</html>")
    trailer = html[end:].lstrip()
    is_markup = trailer.startswith("<") and not trailer.startswith("<error>")
    return html.rfind(">") + 1 if is_markup else end
