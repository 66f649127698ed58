"""gh pr checks: every check with its state, and of those that did not pass the link too."""

import re

from tokeneconomizer.output.run import Run, Short, by_stretch, without_noise

_CHECK = re.compile(r"([^\t]+)\t(pass|fail|pending|skipping)\t([\dhms]+)\t(\S*)(?:\t(.*))?")
_REFRESH = re.compile(r"Refreshing checks status every \d+ seconds\. Press Ctrl\+C to quit\.")


def shorten(run: Run) -> Short | None:
    if "checks" not in run.command.operands:
        return None
    is_watched = any(map(_REFRESH.fullmatch, run.lines))
    lines = by_stretch(run.lines, _is_own, _last_round) if is_watched else run.lines
    kept = list(map(_without_link, lines))
    left_out = ["earlier rounds"] * is_watched + ["links of passed checks"] * (kept != lines)
    return Short(kept, ", ".join(left_out)) if left_out else None


def _is_own(line: str) -> bool:
    return bool(not line or _CHECK.fullmatch(line) or _REFRESH.fullmatch(line))


def _last_round(lines: list[str]) -> list[str]:
    """Each check as it was last seen. A failure stays, though it was run again."""
    checks = {at: found for at, line in enumerate(lines) if (found := _CHECK.fullmatch(line))}
    latest = {found.group(1, 4): at for at, found in checks.items()}
    outdated = {
        at
        for at, found in checks.items()
        if (last := latest[found.group(1, 4)]) != at
        and (found[2] != "fail" or checks[last][2] == "fail")
    }
    return without_noise((x for at, x in enumerate(lines) if at not in outdated), _REFRESH.match)


def _without_link(line: str) -> str:
    found = _CHECK.fullmatch(line)
    if not (found and found[4] and found[2] in ("pass", "skipping")):
        return line
    # A preview's or a report's address is worth having; a passed job's log is not.
    is_job = "/actions/runs/" in found[4]
    return "\t".join(filter(None, found.group(1, 2, 3, 5))) if is_job else line
