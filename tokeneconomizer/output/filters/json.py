"""JSON without its indentation. Strings and numbers are never decoded, so none can change."""

import re

from tokeneconomizer.output import select
from tokeneconomizer.output.run import Run, Short

MIN_CHARS = 2_000  # below this, the layout is worth more than the bytes
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[^\s"]+')


def shorten(run: Run) -> Short | None:
    if len(run.text) < MIN_CHARS or "\n" not in run.text.strip():
        return None
    if not select.may_reshape_json(run.command):
        return None
    first, *rest = run.text.strip().split("\n", 3)
    is_indented = any(line[:1] in " \t" for line in rest[:2])
    # With one value a line, the line breaks are all that keeps the values apart.
    if not is_indented or select.is_json(first):
        return None
    # What a script of the user's prints may be a file, whose layout an edit would have to match.
    return Short([compact(run.text)], "" if run.command.args else "indentation")


def compact(text: str) -> str:
    return "".join(_TOKEN.findall(text))
