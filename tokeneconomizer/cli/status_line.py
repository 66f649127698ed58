"""The status line for the session that Claude Code sends."""

import sys

from tokeneconomizer.base import jsonl
from tokeneconomizer.claude import mod
from tokeneconomizer.claude.status import Status
from tokeneconomizer.governor import compaction, state
from tokeneconomizer.governor.profiles import Sizes
from tokeneconomizer.report import statusline

MAX_INPUT_BYTES = 1_000_000


def from_stdin() -> str:
    is_piped = sys.stdin is not None and not sys.stdin.isatty()
    sent = sys.stdin.buffer.read(MAX_INPUT_BYTES) if is_piped else b""
    return statusline.line(jsonl.parse(sent) or {}, _governed_sizes)


def _governed_sizes(status: Status) -> Sizes | None:
    known = state.load(status.session) if mod.is_present() else None
    return compaction.sizes_in_force(known, status.model) if known else None
