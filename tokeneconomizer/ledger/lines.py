"""What makes a ledger line a record. The index asks this, since hooks cannot afford pydantic."""

from __future__ import annotations

import os

from tokeneconomizer.base import paths
from tokeneconomizer.ledger.append import VERSION
from tokeneconomizer.transcript import counts
from tokeneconomizer.transcript.rows import LAST_SECOND

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.base.jsonlite import Json

DAMAGED, NEWER = "damaged", "newer"
FROM_TRANSCRIPTS = ("usage", "cost_state", "unreadable")  # kinds that may be seen more than once
COST_STATE_COUNTS = ("input", "cache_read", "cache_write", "output", "cache_write_1h")
USAGE_TEXTS = ("branch", "model", "source", "message", "request", "ref")

_TEXTS = {"usage": USAGE_TEXTS, "prompt": ("outcome", "reason"), "cost_state": ("branch",)}
_COUNTS = {"usage": counts.NAMES, "tool_output": ("raw_bytes", "host_bytes", "sent_bytes")}


def files(folder: str | None = None) -> list[str]:
    """The ledger's files, oldest first."""
    folder = folder or paths.ledger_dir()
    if not os.path.isdir(folder):
        return []
    found = (os.path.join(folder, name) for name in sorted(os.listdir(folder)))
    return [path for path in found if path.endswith(".jsonl") and os.path.isfile(path)]


def problem(record: Json | None) -> tuple[str, str] | None:
    """None for a record that can be counted; else DAMAGED or NEWER, and why."""
    if record is None:
        return DAMAGED, "not a JSON object"
    version = record.get("v")
    if type(version) is int and version > VERSION:
        return NEWER, f"version {version}"
    field = "v" if version != VERSION else _bad_field(record)
    return (DAMAGED, f"{field} is missing or invalid") if field else None


def _bad_field(record: Json) -> str | None:
    for name in ("kind", "id"):
        if type(record.get(name)) is not str or not record[name]:
            return name
    if not _is_time(record.get("ts")):
        return "ts"
    kind = record["kind"]
    for name in ("session", "project", "agent", *_TEXTS.get(kind, ())):
        if (value := record.get(name)) is not None and type(value) is not str:
            return name
    for name in _COUNTS.get(kind, ()):
        if (value := record.get(name)) is not None and counts.count(value) is None:
            return name
    if (overhead := record.get("overhead")) is not None and not (
        type(overhead) is dict
        and all(n is None or counts.count(n) is not None for n in overhead.values())
    ):
        return "overhead"
    return _bad_cost_state_field(record) if kind == "cost_state" else None


def _bad_cost_state_field(record: Json) -> str | None:
    for name in ("started", "opened", "began", "copied_until", "compacted_at"):
        if not _is_time(record.get(name)):
            return name
    if counts.count(record.get("duration")) is None:
        return "duration"
    marks, models = record.get("marks"), record.get("models")
    if type(marks) is not list or not all(type(mark) is str for mark in marks):
        return "marks"
    sound = type(models) is dict and all(
        type(used) is dict and all(counts.count(used.get(n)) is not None for n in COST_STATE_COUNTS)
        for used in models.values()
    )
    return None if sound else "models"


def _is_time(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value < LAST_SECOND
