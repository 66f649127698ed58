"""A GitHub Actions run: its log with each job and step named once, or its last state."""

import re
from datetime import datetime
from itertools import pairwise

from tokeneconomizer.output.run import Run, Short, without_noise

_LINE = re.compile(
    r"([^\t]+)\t([^\t]+)\t\ufeff?(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)\.\d+Z(?: (.*))?", re.DOTALL
)
_COLOUR = re.compile(r"\^\[\[[\d;]{0,20}m")  # as gh spells an escape out
_REFRESH = re.compile(r"Refreshing run status every \d+ seconds\. Press Ctrl\+C to quit\.")
_STATE = re.compile(r"[✓*-] .*(?: · \d+|\(ID \d+\))$|  [✓*-] \S|JOBS$|Triggered via \w+ ")
_ENDED = re.compile(r"[✓X-] .* · \d+$")
_SECONDS_APART = 5


def shorten(run: Run) -> Short | None:
    rounds = [at for at, line in enumerate(run.lines) if _REFRESH.fullmatch(line)]
    if len(rounds) < 2:
        return _log(run)
    kept = run.lines[: rounds[0]]
    for start, end in pairwise(rounds):
        lines = run.lines[start + 1 : end]
        # Where a run has ended, that is its last state, and the next rounds are another's.
        last = next((at for at, line in enumerate(lines) if _ENDED.match(line)), len(lines))
        kept += [*without_noise(lines[:last], _STATE.match), *lines[last:]]
    return Short([*kept, *run.lines[rounds[-1] :]], "earlier rounds")


def _log(run: Run) -> Short | None:
    kept: list[str] = []
    step, shown = None, datetime.min
    for line in run.lines:
        found = _LINE.fullmatch(line)
        if not (found and (moment := _moment(found[3]))):
            kept.append(line)
            step = None  # another run's log may follow
            continue
        if step != found.group(1, 2):
            step, shown = found.group(1, 2), moment
            kept.append(f"== {found[1]} / {found[2]}, {found[3]}Z")
        elif abs(moment - shown).total_seconds() >= _SECONDS_APART:
            shown = moment
            kept.append(f"[{found[3][11:]}Z]")
        kept.append(_COLOUR.sub("", found[4] or ""))
    return Short(kept, f"times less than {_SECONDS_APART} s apart") if kept != run.lines else None


def _moment(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None
