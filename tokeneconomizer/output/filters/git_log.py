"""git log and git show in the default format: a line a commit, with its whole message."""

import re

from tokeneconomizer.output.filters import git_diff
from tokeneconomizer.output.run import Run, Short

_COMMIT = re.compile(r"commit ([0-9a-f]{10})[0-9a-f]{30,54}( \(.*\))?")
_DATE = re.compile(r"Date:   \w{3} (\w{3}) (\d\d?) (\d\d:\d\d):\d\d (\d{4}) ([+-]\d{4})")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MIN_COMMITS = 4  # of fewer, the reader may well want the whole hash or address


def shorten(run: Run) -> Short | None:
    if run.command.has("--format", "--pretty", "--oneline", "--graph"):
        return None
    lines = git_diff.lines_of(run)
    if run.command.subcommand == "show" and not lines[0].startswith(("commit ", "tag ")):
        return None  # a file, named by its hash
    brief, commits = _commits(lines)
    if commits < _MIN_COMMITS:
        return git_diff.condense(lines, run)
    left_out = "full hashes, seconds"
    if diff := git_diff.condense(brief, run):
        return Short([diff.text], f"{left_out}, {diff.left_out}")
    return Short(brief, left_out)


def _commits(lines: list[str]) -> tuple[list[str], int]:
    kept: list[str] = []
    addresses: dict[str, str] = {}
    at = commits = 0
    while at < len(lines):
        commit = _COMMIT.fullmatch(lines[at])
        merge = [line for line in lines[at + 1 : at + 2] if line.startswith("Merge:")]
        fields = lines[at + 1 + len(merge) : at + 5 + len(merge)] if commit else []
        if not commit or not _is_default(fields):
            kept.append(lines[at])
            at += 1
            continue
        if kept[-1:] == [""]:
            kept.pop()
        author = fields[0].removeprefix("Author: ")
        name = author.partition(" <")[0]
        shown = name if addresses.get(name) == author else author  # each address once
        addresses[name] = author
        kept.append(f"{commit[1]}{commit[2] or ''} {_date(fields[1])} {shown}: {fields[3][4:]}")
        kept += [f"  {line}" for line in merge]
        at = body = at + 5 + len(merge)
        commits += 1
        while at < len(lines) and lines[at].startswith("    "):
            is_below_subject = at == body and not lines[at].strip()
            kept += [] if is_below_subject else [lines[at][2:] if lines[at].strip() else ""]
            at += 1
    return kept, commits


def _is_default(fields: list[str]) -> bool:
    starts = ("Author: ", "Date:   ", "", "    ")
    return len(fields) == len(starts) and all(map(str.startswith, fields, starts)) and not fields[2]


def _date(line: str) -> str:
    found = _DATE.fullmatch(line)
    if not found or found[1] not in _MONTHS:
        return line.removeprefix("Date:").strip()
    return f"{found[4]}-{_MONTHS.index(found[1]) + 1:02}-{found[2]:0>2} {found[3]} {found[5]}"
