"""docker build: the steps, the image, and all that a failing step printed."""

import re

from tokeneconomizer.output.run import Run, Short
from tokeneconomizer.output.terminal import is_alarming

_STEP = re.compile(r"#(\d+) (.*)")
_PRINTED = re.compile(r"\d+\.\d+(?: |$)")
_NOISE = (
    *("[internal] ", "[auth] ", "DONE ", "sha256:", "extracting ", "resolve ", "transferring "),
    *("exporting ", "unpacking ", "building with ", "..."),
)
_CLASSIC_NOISE = re.compile(
    r" ---> (?:Running in |Removed intermediate container )?[0-9a-f]{12}$|Sending build context |"
    r"Removing intermediate container |[0-9a-f]{12}: (?:Pull|Wait|Verif|Download|Extract|Already)"
)
_BUILT = ("naming to ", "writing image ", "exporting to ", "Successfully built ")


def shorten(run: Run) -> Short | None:
    steps = [_STEP.fullmatch(line) for line in run.lines]
    failed = {step[1] for step in steps if step and step[2].startswith("ERROR")}
    if not (failed or "returned a non-zero code" in run.text or any(b in run.text for b in _BUILT)):
        return None
    kept, seen, is_classic = [], set[str](), not any(steps)
    for line, step in zip(run.lines, steps, strict=True):
        if not step:
            keep = not _CLASSIC_NOISE.match(line) and (bool(line.strip()) or is_classic)
            seen = set() if line.strip() else seen  # another build may follow
        elif _PRINTED.match(step[2]):
            keep = step[1] in failed or is_alarming(line)
        else:
            keep = line not in seen and (step[1] in failed or not step[2].startswith(_NOISE))
            seen.add(line)  # a step's heading comes again whenever another step has interrupted it
        if keep:
            kept.append(line)
    return Short(kept, "transfers, and what successful steps printed")
