"""JSON without its indentation. Strings and numbers are never decoded, so none can change."""

import re

from tokeneconomizer.compress.run import Run, Short

MIN_CHARS = 2_000  # below this, the layout is worth more than the bytes
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[^\s"]+')


def shorten(run: Run) -> Short | None:
    if len(run.text) < MIN_CHARS or "\n" not in run.text.strip():
        return None
    one_value_a_line = not any(line[:1] in " \t" for line in run.lines[1:3])
    return None if one_value_a_line else Short([compact(run.text)])


def compact(text: str) -> str:
    return "".join(_TOKEN.findall(text))
