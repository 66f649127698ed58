"""curl: the headers and the body, without the progress meter and the handshake."""

import re

from tokeneconomizer.output import select
from tokeneconomizer.output.filters import json
from tokeneconomizer.output.run import Run, Short, split
from tokeneconomizer.output.web.response import METER

_HANDSHAKE = re.compile(
    r"[{}] \[\d+ bytes data\]$|> (?:User-Agent: curl/|Accept: \*/\*$)|"
    r"\* +(?:(?:TLSv1\.\d|\(\d+\)) \((?:IN|OUT)\), TLS (?:h|change|alert, close)|"
    r"ALPN[:,] |CA(?:file|path): |Trying \S+$|"
    r"h2(?:h3)? \[|\[HTTP/2\] \[\d+\] (?:\[|OPENED)|[Uu]sing (?:HTTP|Stream ID)|Certificate level |"
    r"Connection #\d+ to host \S+ left intact|old SSL session ID|Request completely sent off|"
    r"Mark bundle as not|Connection state changed|Closing connection)"
)


def shorten(run: Run) -> Short | None:
    text, frames = METER.subn("", run.raw)
    lines = split(text)
    left_out = ["progress"] if frames else []
    if any(line.startswith("< HTTP/") for line in lines):
        lines = [line.removesuffix("\r") if line[:2] in ("< ", "> ") else line for line in lines]
        if not run.exit_code and "curl: (" not in text:
            lines = [line for line in lines if not _HANDSHAKE.match(line)]
            left_out.append("connection details")

    start = next((n for n, line in enumerate(lines) if line in ("{", "[")), len(lines))
    end = max((n + 1 for n, line in enumerate(lines) if line in ("}", "]")), default=0)
    body = "\n".join(lines[start:end])
    if (
        len(body) >= json.MIN_CHARS
        and select.may_reshape_json(run.command)
        and select.is_json(body)
    ):
        lines[start:end] = [json.compact(body)]
    elif not left_out:
        return None
    return Short(lines, ", ".join(left_out))
