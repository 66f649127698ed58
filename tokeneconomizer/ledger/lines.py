"""What makes a ledger line a record of today's schema. It needs no pydantic, so hooks can ask."""

import os
from collections.abc import Callable

from tokeneconomizer.base import paths
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude.transcript.counts import count
from tokeneconomizer.claude.transcript.rows import LAST_SECOND
from tokeneconomizer.ledger import schema

DAMAGED, NEWER = "damaged", "newer"
COST_STATE_COUNTS = ("input", "cache_read", "cache_write", "output", "cache_write_1h")


def _is_totals(used: object) -> bool:
    return type(used) is dict and all(count(used.get(n)) is not None for n in COST_STATE_COUNTS)


# What a field of each type may hold. A field that is absent holds None.
_FITS: dict[str, Callable[[object], bool]] = {
    "name": lambda v: type(v) is str and v != "",
    "text": lambda v: v is None or type(v) is str,
    "text_or_null": lambda v: v is None or type(v) is str,
    "texts": lambda v: type(v) is list and all(type(each) is str for each in v),
    "time": lambda v: isinstance(v, int | float) and 0 <= v < LAST_SECOND,
    "number": lambda v: v is None or (isinstance(v, int | float) and abs(v) < 2**63),
    "count": lambda v: v is None or count(v) is not None,
    "total": lambda v: count(v) is not None,
    "overhead": lambda v: v is None or (type(v) is dict and all(map(_FITS["count"], v.values()))),
    "counts": lambda v: type(v) is dict and all(map(_FITS["total"], v.values())),
    "totals_by_model": lambda v: type(v) is dict and all(map(_is_totals, v.values())),
    **dict.fromkeys(("flag", "unchecked"), lambda _: True),
}


def files(folder: str | None = None) -> list[str]:
    """The ledger's files, oldest first."""
    folder = folder or paths.ledger_dir()
    if not os.path.isdir(folder):
        return []
    found = (os.path.join(folder, name) for name in sorted(os.listdir(folder)))
    return [path for path in found if path.endswith(".jsonl") and os.path.isfile(path)]


def current(record: Json | None) -> tuple[Json | None, str, str]:
    """The record, migrated to its kind's version; or else None, DAMAGED or NEWER, and why."""
    if record is None:
        return None, DAMAGED, "not a JSON object"
    kind, version = schema.kind(str(record.get("kind"))), count(record.get("v"))
    if not version:
        return None, DAMAGED, "v is missing or invalid"
    if version > kind.version:
        return None, NEWER, f"version {version}"
    for name, migrate in list(kind.migrations.items())[version - 1 :]:
        try:
            record = migrate(record) | {"v": kind.version}
        except (LookupError, TypeError, ValueError, AttributeError):
            return None, DAMAGED, f"the migration {name} cannot read it"
    for name, form in kind.fields.items():
        if not _FITS[form](record.get(name)):
            needed = kind.from_transcripts or name in schema.COMMON or name in kind.indexed
            return None, DAMAGED, f"{name} is {'missing or invalid' if needed else 'invalid'}"
    return record, "", ""
