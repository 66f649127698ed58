"""gh pr checks: every check with its state, and of those that did not pass the link too."""

import re

from tokeneconomizer.compress.run import Run, Short

_CHECK = re.compile(r"([^\t]+)\t(pass|fail|pending|skipping)\t([\dhms]+)\t(\S*)\t(.*)")
_REFRESH = re.compile(r"Refreshing checks status every \d+ seconds\. Press Ctrl\+C to quit\.")


def shorten(run: Run) -> Short | None:
    rounds = [at for at, line in enumerate(run.lines) if _REFRESH.fullmatch(line)]
    checks = {at: found for at, line in enumerate(run.lines) if (found := _CHECK.fullmatch(line))}
    latest = {found.group(1, 4): at for at, found in checks.items()}
    kept: list[str] = []
    left_out = {"earlier rounds"} if rounds else set()
    for at, line in enumerate(run.lines):
        if not (found := checks.get(at)):
            kept += [line] * bool(not rounds or (line and not _REFRESH.fullmatch(line)))
        elif latest[found.group(1, 4)] != at and found[2] != "fail":
            left_out.add("earlier rounds")
        elif found[2] in ("pass", "skipping"):
            kept.append("\t".join(found.group(1, 2, 3, 5)).rstrip())
            left_out.add("links of passed and skipped checks")
        else:
            kept.append(line)
    return Short(kept, ", ".join(sorted(left_out))) if checks and left_out else None
