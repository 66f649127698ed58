"""Each kind of record, declared once. The writer, the reader, verify and the index follow it.

Every hook call imports this, so it is plain data.
"""

from tokeneconomizer.base.jsonlite import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Kind:
    """`fields` gives for each type, as lines.py knows them, the names of the fields that have it.

    Those in `indexed` are also columns of the index. Each migration, under its name and in order,
    takes a record of this kind one version further; a new field needs none.
    """

    def __init__(
        self,
        *,
        indexed: str = "",
        from_transcripts: bool = False,  # then it may be seen again, and shows no working hook
        migrations: "dict[str, Callable[[Json], Json]] | None" = None,
        **fields: str,
    ) -> None:
        self.fields = COMMON | {n: form for form, names in fields.items() for n in names.split()}
        self.indexed = ["ts", "session", "project", "agent", *indexed.split()]
        self.from_transcripts, self.migrations = from_transcripts, migrations or {}
        self.version = 1 + len(self.migrations)


COMMON = {"kind": "name", "id": "name", "ts": "time", "v": "total", "overhead": "overhead"}
COMMON |= {"session": "text", "project": "text", "agent": "text"}
PING = "ping"  # the source of a usage record for a request that only kept the cache warm
UNLISTED = "unlisted"  # and of usage that only the host's totals show: see reconcile.py
AT_SUMMARY = "summary"  # the reason of a continuation from just after a compaction
UNKNOWN_KIND = Kind()
KINDS = {
    "usage": Kind(  # has a table of its own, with a column for every field
        text="branch model source message request ref output_state premium",
        count="input cache_read cache_write_5m cache_write_1h output",
        flag="copied reused",  # seen only in a fork; its message id also names other responses
        from_transcripts=True,
    ),
    "cost_state": Kind(  # reconcile.py explains it
        text="branch",
        time="started opened began copied_until compacted_at",
        total="duration",
        number="cost_usd",  # the host's own estimate
        texts="marks",
        totals_by_model="models",
        from_transcripts=True,
    ),
    "unreadable": Kind(from_transcripts=True),
    "prompt": Kind(
        text="outcome reason",
        number="seconds",
        unchecked="mode eligible gate requested model attempts detail",
        indexed="outcome reason",
    ),
    "overhead": Kind(),
    "limit": Kind(text="window", number="percent resets_at", indexed="window percent resets_at"),
    "limit_status": Kind(  # see claude/limit_status.py; the mod writes these too
        text="window status",
        number="resets_at",
        indexed="window status resets_at",
        from_transcripts=True,
    ),
    "tool_output": Kind(
        text="tool tool_use_id family reason",
        text_or_null="filter",
        count="raw_bytes host_bytes sent_bytes",
        flag="eligible intercepted readback",
        indexed="tool tool_use_id reason raw_bytes host_bytes sent_bytes "
        "eligible intercepted readback",
    ),
    "session": Kind(text="source", unchecked="plugin"),
    "guard": Kind(
        text="mechanism action",
        count="tokens",
        unchecked="failure",
        indexed="mechanism action tokens",
    ),
    "deferral": Kind(text="reason profile model", counts="tools", indexed="reason tools"),
    "compaction": Kind(
        text="cause reason profile method",  # with no method, it was a summary
        number="at",
        count="before after unsent",
        indexed="cause at method before unsent",
    ),
    "window": Kind(text="model reason", count="tokens", indexed="model reason tokens"),
    "summary": Kind(
        text="cause", number="since at share", counts="used", indexed="cause since at share used"
    ),
    "reread": Kind(count="sent_bytes requests", indexed="sent_bytes requests"),
    "continuation": Kind(text="reason parent", count="tokens", indexed="reason parent tokens"),
    "recall": Kind(text="by asked tool_use_id", count="hits sent_bytes", indexed="by sent_bytes"),
    "fault": Kind(text="name event detail"),
}


def kind(name: str) -> Kind:
    return KINDS.get(name, UNKNOWN_KIND)


def undeclared(name: str, record: Json) -> str:
    """What a record of this kind has that is not declared above, in words; else nothing."""
    if name not in KINDS:
        return f"the ledger has no kind of record {name}"
    if record.keys() <= KINDS[name].fields.keys():
        return ""
    strays = ", ".join(sorted(record.keys() - KINDS[name].fields.keys()))
    return f"a {name} record has no field {strays}"
