"""What a check of `te doctor` reports."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "note", "problem"]
    text: str
    action: str = ""


Findings = Iterator[Finding]
