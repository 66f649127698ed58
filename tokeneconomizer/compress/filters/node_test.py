"""Node's own test runner, in its spec and TAP reports."""

import re

from tokeneconomizer.compress.run import Run, Short

_COUNT = re.compile(r"[#ℹ] (tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) ([\d.]+)")
_PASSED = re.compile(r" *(?:ok \d+ - |✔ )(?!.* # (?:SKIP|TODO))")
_FRAMING = re.compile(r"TAP version \d+$| *(?:# Subtest: |1\.\.\d+$|▶ )")
_BOOKKEEPING = re.compile(r" +(?:---|\.\.\.|duration_ms: [\d.]+|type: '(?:suite|test)')")
_OWN_FRAME = re.compile(r" +(?:at )?(?:\w[\w.<> ]{0,200} \()?node:[\w/]+:\d+:\d+\)?")


def shorten(run: Run) -> Short | None:
    counts = [(found[1], found[2]) for line in run.lines if (found := _COUNT.fullmatch(line))]
    if not {"tests", "pass", "fail"} <= {name for name, _ in counts}:
        return None
    kept = []
    in_error = False  # TAP quotes an error's message, which may itself look like a report
    for line in run.lines:
        if count := _COUNT.fullmatch(line):
            keep = count[1] in ("pass", "fail") or (
                count[1] in ("cancelled", "skipped", "todo") and count[2] != "0"
            )
        elif _BOOKKEEPING.fullmatch(line):
            keep, in_error = False, in_error and line.strip() != "..."
        else:
            in_error = in_error or line.lstrip().startswith(("not ok ", "✖ failing tests:"))
            is_noise = not in_error and (_PASSED.match(line) or _FRAMING.match(line))
            keep = bool(line.strip()) and not is_noise and not _OWN_FRAME.fullmatch(line)
        if keep:
            kept.append(line)
    passed = all(n == "0" for name, n in counts if name in ("fail", "cancelled")) and not (
        ("pass", "0") in counts or any(line.lstrip().startswith(("not ok ", "✖ ")) for line in kept)
    )
    return Short(kept, "passing tests, Node's own frames", all_passed=passed)
