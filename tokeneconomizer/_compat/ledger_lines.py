from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.ledger import lines, schema

FROM_TRANSCRIPTS = tuple(name for name, kind in schema.KINDS.items() if kind.from_transcripts)
USAGE_TEXTS = ("branch", "model", "source", "message", "request", "ref")


def problem(record: Json | None) -> tuple[str, str] | None:
    _, found, cause = lines.current(record)
    return (found, cause) if found else None
