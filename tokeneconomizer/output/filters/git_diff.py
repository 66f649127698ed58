"""git diff: every changed line whole, with less context. Only lock and generated files collapse."""

import re
from fnmatch import fnmatchcase

from tokeneconomizer.output import patch
from tokeneconomizer.output.run import Run, Short, split
from tokeneconomizer.output.terminal import without_escapes

MIN_CHARS = 4_000  # a shorter diff keeps its context
_MIN_COLLAPSED_CHARS = 1_000  # of changed lines: one package's new version stays
_MIN_GAP_CHARS = 40  # a gap in a hunk costs a new heading
_SAID_IN_HEADING = re.compile(r'index [0-9a-f]+\.\.|(?:---|\+\+\+) "?(?:\w/|/dev/null)')
_GENERATED = (
    *("/package-lock.json", "/npm-shrinkwrap.json", "/pnpm-lock.yaml", "/yarn.lock", "/bun.lock"),
    *("/Cargo.lock", "/uv.lock", "/poetry.lock", "/pdm.lock", "/Pipfile.lock", "/pixi.lock"),
    *("/go.sum", "/Gemfile.lock", "/composer.lock", "/flake.lock", "/mix.lock", "/Podfile.lock"),
    *("/pubspec.lock", "/deno.lock", "/packages.lock.json", "/gradle.lockfile"),
    *(".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py", "_pb2_grpc.py"),
)
_USUAL_CONTEXT = 3
# A line that git may name in a heading: by its default rule, or by that for the file's language.
_OPENS_FUNCTION = re.compile(
    r"[A-Za-z_$]|\s+(?:(?:async|pub|export|static) )*(?:def|class|fn|func|function) \w"
)
_HEADING_CHARS = 80  # git cuts a function's line there
_SEARCHES = ("-S", "-G")  # what they found may be in any file


def shorten(run: Run) -> Short | None:
    return condense(lines_of(run), run)


def lines_of(run: Run) -> list[str]:
    """A carriage return or an escape in a changed line is part of the change."""
    return split(without_escapes(run.raw) if run.raw.startswith("\x1b[") else run.raw)


def condense(lines: list[str], run: Run) -> Short | None:
    starts = [n for n, line in enumerate(lines) if line.startswith("diff --git ")]
    if not starts:
        return None
    files = [lines[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    parsed = list(map(_parse, files))
    is_asked_for = any(_has_more_context(hunk) for _, hunks, _ in parsed for hunk in hunks)
    trim, operands = len(run.raw) >= MIN_CHARS and not is_asked_for, run.command.operands
    kept, left_out = lines[: starts[0]], set()
    for whole, (header, hunks, rest) in zip(files, parsed, strict=True):
        if _collapses(header[0], hunks, operands):
            changed = [line[:1] for hunk in hunks for line in hunk[1:]]
            counts = f"+{changed.count('+'):,} -{changed.count('-'):,}"
            kept += [*_brief(header), f"[generated file: {counts} lines]", *rest]
            left_out.add("generated files' changes")
        elif trim and hunks:
            kept += [*_brief(header), *(line for hunk in hunks for line in _trim(hunk)), *rest]
            left_out.add("some unchanged lines")
        else:
            kept += whole
    return Short(kept, ", ".join(sorted(left_out))) if left_out else None


def _parse(lines: list[str]) -> tuple[list[str], list[list[str]], list[str]]:
    """One file's header, its whole hunks, and what follows them. A hunk ends by its counts."""
    at = next((n for n, line in enumerate(lines) if line.startswith("@@ ")), len(lines))
    header, hunks = lines[:at], []
    while at < len(lines):
        end, is_whole = patch.hunk_end(lines, at)
        # Where more lines follow like the hunk's own, one that it counted was not its own.
        if not is_whole or "".join(lines[end : end + 1]).startswith((" ", "+", "-")):
            break
        hunks.append(lines[at:end])
        at = end
    return header, hunks, lines[at:]


def _has_more_context(hunk: list[str]) -> bool:
    """More than git gives by itself, so someone asked for it, if only in a setting or an alias."""
    marks = "".join(line[:1] or " " for line in hunk[1:])
    more = " " * (_USUAL_CONTEXT + 1)
    return marks.startswith(more) or marks.endswith(more) or more + " " * _USUAL_CONTEXT in marks


def _collapses(heading: str, hunks: list[list[str]], operands: list[str]) -> bool:
    name = heading.rpartition("/")[2]
    # By its name, by a glob such as `*.lock`, or by a search of the changes.
    is_asked_for = any(
        operand.startswith(_SEARCHES)
        or operand.endswith(name)
        or (not operand.startswith((":!", ":^", ":(ex")) and fnmatchcase(name, _last_part(operand)))
        for operand in operands
    )
    changed = (line for hunk in hunks for line in hunk if line.startswith(("+", "-")))
    return (
        heading.endswith(_GENERATED)
        and not is_asked_for
        and sum(map(len, changed)) >= _MIN_COLLAPSED_CHARS
    )


def _last_part(pathspec: str) -> str:
    """What it says of a file's name. A shell's `{a,b}` may stand for anything."""
    return re.sub(r"\{[^{}]*\}|\$\w+", "*", re.split(r"[/)]", pathspec)[-1])


def _brief(header: list[str]) -> list[str]:
    return [line for line in header if not _SAID_IN_HEADING.match(line)]


def _trim(hunk: list[str]) -> list[str]:
    """The hunk with a line of context around each change, and true numbers in each heading."""
    found = patch.HUNK.match(hunk[0])
    body = hunk[1:]
    if not found or "0" in (found[2], found[4]):
        return hunk
    changed = [False, *(line[:1] not in " " for line in body), False]
    wanted = [any(changed[n : n + 3]) for n in range(len(body))]
    pieces: list[tuple[int, int, str, list[str]]] = []
    gap: list[str] = []
    # git names the last function that opens above the hunk. A dropped line may open another.
    function = found[5]
    old, new = int(found[1]), int(found[3])
    for line, is_wanted in zip(body, wanted, strict=True):
        if not is_wanted:
            gap.append(line)
            if _OPENS_FUNCTION.match(line, 1):
                function = f" {line.strip()[:_HEADING_CHARS]}"
        else:
            if not pieces or sum(map(len, gap)) >= _MIN_GAP_CHARS:
                pieces.append((old, new, function, []))
                gap = []
            pieces[-1][3].extend([*gap, line])
            gap, function = [], ""
        old, new = old + (line[:1] in " -"), new + (line[:1] in " +")
    lines: list[str] = []
    for old, new, function, piece in pieces:
        olds, news = (sum(line[:1] in marks for line in piece) for marks in (" -", " +"))
        lines += [f"@@ -{old},{olds} +{new},{news} @@{function}", *piece]
    return lines
