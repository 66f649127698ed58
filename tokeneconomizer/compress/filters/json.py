"""JSON without its indentation. Strings and numbers are never decoded, so none can change."""

import re

from tokeneconomizer.compress import select
from tokeneconomizer.compress.run import Run, Short

MIN_CHARS = 2_000  # below this, the layout is worth more than the bytes
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[^\s"]+')


def shorten(run: Run) -> Short | None:
    if len(run.text) < MIN_CHARS or "\n" not in run.text.strip():
        return None
    first, *rest = run.text.strip().split("\n", 3)
    is_indented = any(line[:1] in " \t" for line in rest[:2])
    # With one value a line, the line breaks are all that keeps the values apart.
    return Short([compact(run.text)]) if is_indented and not select.is_json(first) else None


def compact(text: str) -> str:
    return "".join(_TOKEN.findall(text))
