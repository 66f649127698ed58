"""The parts of the plugin that a trial can switch on alone, and how to tell that one fired."""

from collections import Counter
from collections.abc import Iterable

from tokeneconomizer.base.outcomes import DIRECT
from tokeneconomizer.ledger.records import Record

TRIMS, COMPACTION = "trims", "compaction"
INTERACTIVE_ONLY = ("routing", "cold-cache")  # a task seldom gives them anything to do

# Each mechanism's settings, as (section, key, on, off). A value of None is the user's choice.
MECHANISMS: dict[str, list[tuple[str, str, object, object]]] = {
    "deferral": [("context", "defer_tools", True, False)],
    COMPACTION: [("context", "compact", True, False)],
    "carry-over": [("context", "carry_over", True, False)],
    "summary-guidance": [("context", "guide_summary", True, False)],
    "brief": [("context", "brief", True, False)],
    "compression": [
        ("compression", "enabled", True, False),
        ("compression", "failing_commands", None, False),
    ],
    "web": [("web", "enabled", True, False)],
    "routing": [("routing", "mode", "hard", "off"), ("routing", "allow_headless", True, None)],
    "cold-cache": [("cold_cache", "warn", True, False), ("cold_cache", "hold", None, False)],
    "loops": [("loops", "enabled", True, False)],
    "facts": [("facts", "enabled", True, False)],
    TRIMS: [],  # entries in the host's settings
}
# What stays on beside a mechanism, which would otherwise have nothing to act on.
NEEDS = {"web": "compression", "carry-over": COMPACTION, "summary-guidance": COMPACTION}
# The profiles that have a mechanism, where not all do.
PROFILES = {
    COMPACTION: ("balanced", "lean"),
    "carry-over": ("balanced", "lean"),
    "summary-guidance": ("balanced", "lean"),
    "brief": ("lean",),
}
_ASIDES = ("judged", "learned", "dropped", "backed_off")  # guard records that changed no request


def between(profile: str, other: str) -> list[str]:
    """The mechanisms that can make one profile differ from the other."""
    return [*PROFILES, "deferral"] if "lean" in (profile, other) else [*PROFILES]


def fired(records: Iterable[Record]) -> dict[str, int]:
    """How often each one acted, by a run's ledger. Trims leave no record."""
    return dict(Counter(name for name in map(_acted, records) if name in MECHANISMS))


def _acted(record: Record) -> str:
    match record.kind:
        case "tool_output" if record.get("intercepted"):
            return "web" if record.get("filter") == "web" else "compression"
        case "compaction" if record.get("cause") == "plugin":
            return COMPACTION
        case "deferral":
            return "deferral"
        case "prompt" if record.get("outcome") == DIRECT:
            return "routing"
        case "guard" if record.get("action") not in _ASIDES:
            return str(record.get("mechanism")).replace("_", "-")
    return ""
