"""The log of a GitHub Actions run, with each job and step named once."""

import re
from datetime import datetime

from tokeneconomizer.compress.run import Run, Short

_LINE = re.compile(
    r"([^\t]+)\t([^\t]+)\t\ufeff?(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)\.\d+Z(?: (.*))?", re.DOTALL
)
_COLOUR = re.compile(r"\^\[\[[\d;]{0,20}m")  # as gh spells an escape out
_SECONDS_APART = 5


def shorten(run: Run) -> Short | None:
    kept: list[str] = []
    step, shown = None, datetime.min
    for line in run.lines:
        found = _LINE.fullmatch(line)
        if not (found and (moment := _moment(found[3]))):
            kept.append(line)
            continue
        if step != found.group(1, 2):
            step, shown = found.group(1, 2), moment
            kept.append(f"== {found[1]} / {found[2]}, {found[3]}Z")
        elif abs(moment - shown).total_seconds() >= _SECONDS_APART:
            shown = moment
            kept.append(f"[{found[3][11:]}Z]")
        kept.append(_COLOUR.sub("", found[4] or ""))
    return Short(kept, f"times less than {_SECONDS_APART} s apart") if step else None


def _moment(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None
