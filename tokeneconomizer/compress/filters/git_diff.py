"""git diff: every changed line whole, with less context. Only lock and generated files collapse."""

import re

from tokeneconomizer.compress.run import Run, Short, split
from tokeneconomizer.compress.terminal import without_escapes

MIN_CHARS = 4_000  # a shorter diff keeps its context
_MIN_COLLAPSED_CHARS = 1_000  # of changed lines: one package's new version stays
_MIN_GAP_CHARS = 40  # a gap in a hunk costs a new heading
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@(.*)")
_GENERATED = (
    *("/package-lock.json", "/npm-shrinkwrap.json", "/pnpm-lock.yaml", "/yarn.lock", "/bun.lock"),
    *("/Cargo.lock", "/uv.lock", "/poetry.lock", "/pdm.lock", "/Pipfile.lock", "/pixi.lock"),
    *("/go.sum", "/Gemfile.lock", "/composer.lock", "/flake.lock", "/mix.lock", "/Podfile.lock"),
    *("/pubspec.lock", "/deno.lock", "/packages.lock.json", "/gradle.lockfile"),
    *(".min.js", ".min.css", ".js.map", ".css.map", ".pb.go", "_pb2.py", "_pb2_grpc.py"),
)
_OTHER_FORMS = ("--word-diff", "--color-words", "--word-diff-regex", "--binary", "--check")
_ASKS_FOR_CONTEXT = ("-U", "--unified", "-W", "--function-context")


def shorten(run: Run) -> Short | None:
    return condense(lines_of(run), run)


def lines_of(run: Run) -> list[str]:
    """A carriage return or an escape in a changed line is part of the change."""
    return split(without_escapes(run.raw) if run.raw.startswith("\x1b[") else run.raw)


def condense(lines: list[str], run: Run) -> Short | None:
    if run.command.has(*_OTHER_FORMS):
        return None
    operands = run.command.operands
    trim = len(run.raw) >= MIN_CHARS and not any(a.startswith(_ASKS_FOR_CONTEXT) for a in operands)
    starts = [n for n, line in enumerate(lines) if line.startswith("diff --git ")]
    if not starts:
        return None
    kept, left_out = lines[: starts[0]], set()
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        header, hunks, rest = _parse(lines[start:end])
        if _collapses(header[0], hunks, operands):
            changed = [line[:1] for hunk in hunks for line in hunk[1:]]
            counts = f"+{changed.count('+'):,} -{changed.count('-'):,}"
            kept += [*_brief(header), f"[generated file: {counts} lines]", *rest]
            left_out.add("generated files' changes")
        elif trim and hunks:
            kept += [*_brief(header), *(line for hunk in hunks for line in _trim(hunk)), *rest]
            left_out.add("some unchanged lines")
        else:
            kept += lines[start:end]
    return Short(kept, ", ".join(sorted(left_out))) if left_out else None


def _parse(lines: list[str]) -> tuple[list[str], list[list[str]], list[str]]:
    """One file's header, its whole hunks, and what follows them. A hunk ends by its counts."""
    at = next((n for n, line in enumerate(lines) if line.startswith("@@ ")), len(lines))
    header, hunks = lines[:at], []
    while at < len(lines) and (found := _HUNK.match(lines[at])):
        old, new, end = int(found[2] or 1), int(found[4] or 1), at + 1
        while end < len(lines) and (old > 0 or new > 0 or lines[end].startswith("\\")):
            mark = lines[end][:1] or " "
            if mark not in " +-\\":
                break
            old, new, end = old - (mark in " -"), new - (mark in " +"), end + 1
        if old or new:
            break
        hunks.append(lines[at:end])
        at = end
    return header, hunks, lines[at:]


def _collapses(heading: str, hunks: list[list[str]], operands: list[str]) -> bool:
    name = heading.rpartition("/")[2]
    changed = (line for hunk in hunks for line in hunk if line.startswith(("+", "-")))
    return (
        heading.endswith(_GENERATED)
        and not any(operand.endswith(name) for operand in operands)  # asked for by name
        and sum(map(len, changed)) >= _MIN_COLLAPSED_CHARS
    )


def _brief(header: list[str]) -> list[str]:
    return [line for line in header if not line.startswith(("index ", "--- ", "+++ "))]


def _trim(hunk: list[str]) -> list[str]:
    """The hunk with a line of context around each change, and true numbers in each heading."""
    found = _HUNK.match(hunk[0])
    body = hunk[1:]
    if not found or "0" in (found[2], found[4]):
        return hunk
    changed = [False, *(line[:1] not in " " for line in body), False]
    wanted = [any(changed[n : n + 3]) for n in range(len(body))]
    pieces: list[tuple[int, int, list[str]]] = []
    gap: list[str] = []
    old, new = int(found[1]), int(found[3])
    for line, is_wanted in zip(body, wanted, strict=True):
        if not is_wanted:
            gap.append(line)
        else:
            if not pieces or sum(map(len, gap)) >= _MIN_GAP_CHARS:
                pieces.append((old, new, []))
                gap = []
            pieces[-1][2].extend([*gap, line])
            gap = []
        old, new = old + (line[:1] in " -"), new + (line[:1] in " +")
    lines: list[str] = []
    for old, new, piece in pieces:
        olds, news = (sum(line[:1] in marks for line in piece) for marks in (" -", " +"))
        # git's function name is true only for the start of the hunk.
        lines += [f"@@ -{old},{olds} +{new},{news} @@{'' if lines else found[5]}", *piece]
    return lines
