"""Node's own test runner, in its spec and TAP reports."""

import re

from tokeneconomizer.output.run import Run, Short, without_noise

_COUNT = re.compile(r"[#ℹ] (tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) ([\d.]+)")
_TAP_PASSED = re.compile(r" *ok \d+ - (?!.* # (?:SKIP|TODO))")
_SPEC_PASSED = re.compile(r" *[✔▶] .* \([\d.]+ms\)$")
_FRAMING = re.compile(r"TAP version \d+$| *(?:# Subtest: |1\.\.\d+$)")
_SUITE_END = re.compile(r"( *)[✔✖▶] (.*) \([\d.]+ms\)")
_QUOTE = re.compile(r"( +)(?!stack:)\w+: [|>][-+]?")
LAST = re.compile(r"[#ℹ] duration_ms |  +at |  }$")
_BOOKKEEPING = re.compile(r" +(?:---|\.\.\.|duration_ms: [\d.]+|type: '(?:suite|test)')")
_OWN_FRAME = re.compile(r" +(?:at )?(?:\w[\w.<> ]{0,200} \()?node:[\w/]+:\d+:\d+\)?")


def shorten(run: Run) -> Short | None:
    counts = [(found[1], found[2]) for line in run.lines if (found := _COUNT.fullmatch(line))]
    if not {"tests", "pass", "fail"} <= {name for name, _ in counts}:
        return None
    is_tap = "\n# tests " in f"\n{run.text}"
    passes = _TAP_PASSED if is_tap else _SPEC_PASSED
    counted = sum(int(n) for name, n in counts if name in ("pass", "suites") and n.isdecimal())
    if not is_tap and sum(bool(passes.match(x)) and "✔" in x for x in run.lines) > counted:
        return None  # some ticks are what a test printed
    suites = {f"{end[1]}▶ {end[2]}" for line in run.lines if (end := _SUITE_END.fullmatch(line))}
    in_error = False  # an error's message may itself look like a report
    quoted = None  # the indent of a text that TAP quotes

    def is_noise(line: str) -> bool:
        nonlocal in_error, quoted
        if quoted and line.startswith(quoted):
            return False
        quote = _QUOTE.fullmatch(line)
        quoted = f"{quote[1]}  " if quote else None
        if count := _COUNT.fullmatch(line):
            is_notable = count[1] in ("cancelled", "skipped", "todo") and count[2] != "0"
            return not (is_notable or count[1] in ("pass", "fail", "duration_ms"))
        if is_tap and _BOOKKEEPING.fullmatch(line):
            in_error = in_error and line.strip() != "..."
            return True
        in_error = in_error or line.lstrip().startswith(("not ok ", "✖ failing tests:"))
        is_routine = line in suites or passes.match(line) or _FRAMING.match(line)
        return bool(_OWN_FRAME.fullmatch(line) or (is_routine and not in_error))

    kept = without_noise(run.lines, is_noise)
    passed = all(n == "0" for name, n in counts if name in ("fail", "cancelled")) and not (
        ("pass", "0") in counts or any(line.lstrip().startswith(("not ok ", "✖ ")) for line in kept)
    )
    return Short(kept, "passing tests, Node's own frames", all_passed=passed)
