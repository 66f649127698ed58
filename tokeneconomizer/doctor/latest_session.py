"""What the records of the latest session show of the plugin, and what kept it from working."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from tokeneconomizer.claude import versions
from tokeneconomizer.claude.transcript import find
from tokeneconomizer.claude.transcript import reader as transcripts
from tokeneconomizer.claude.transcript.steps import Prompt
from tokeneconomizer.doctor.findings import RECENT_DAYS, Finding, advice, is_mended
from tokeneconomizer.ledger import reader
from tokeneconomizer.ledger.records import Record

_FROM_THE_MOD = ("window", "deferral")  # kinds of record that need both it and its Python
_WITHOUT_PYTHON = ("environment_setup_failed", "environment_missing", "environment_broken")
_TRANSCRIPTS_TRIED = 5
_HOOKS_SECONDS = 30  # from a prompt's record to its row, for which other hooks may be slow


@dataclass(frozen=True)
class LatestSession:
    """The latest in which a prompt was sent. One that was resumed counts from there."""

    id: str
    records: list[Record] = field(default_factory=list)  # none if no hook of the plugin ran

    def of_kind(self, *kinds: str) -> list[Record]:
        return [record for record in self.records if record.kind in kinds]

    def has_fault(self, name: str) -> bool:
        return any(record.get("name") == name for record in self.of_kind("fault"))

    @property
    def had_mod(self) -> bool:
        return bool(self.of_kind(*_FROM_THE_MOD))

    @property
    def host_version(self) -> versions.Version | None:
        return versions.last_in(find.of_id(self.id, ""))

    def why_nothing_ran(self) -> Finding | None:
        if not self.records:
            why = "as before an install, with TE_DISABLE, or under a policy against its hooks"
            return Finding("note", f"The plugin did not run in the latest session, {why}.")
        last = next(filter(_is_work, reversed(self.records)))
        fault = next(filter(self.has_fault, _WITHOUT_PYTHON), "")
        reason = last.get("reason") if last.kind == "prompt" else ""
        if not (reason == "no_python" or (reason == "fault" and fault)):
            return None
        if is_mended(fault or "environment_missing", last.ts):
            text = "The latest session had no Python yet. The set-up has ended since."
            return Finding("note", text, _LOOK_AGAIN)
        if not fault:
            return Finding("note", "The latest session had no Python yet.", _SEE_SET_UP)
        return Finding("problem", f"The latest session had no Python ({fault}).", advice(fault))


_SEE_SET_UP = "Start a session. It sets Python up, or says what is missing."
_LOOK_AGAIN = "Send Claude a prompt, and look again."
NOT_SEEN = Finding("note", f"Not seen yet: no prompt in the last {RECENT_DAYS} days.", _LOOK_AGAIN)


def read() -> LatestSession | None:
    since = time.time() - RECENT_DAYS * 86_400
    kinds = ["session", "prompt", "tool_output", "fault", *_FROM_THE_MOD]
    records = [*reader.read(kinds, since=since, real_sessions=True)]
    last = records[-1].ts if records else since
    session, prompted_at = _prompted_after(last)
    is_known = any(record.get("session") == session for record in records)
    if session and not (is_known and prompted_at < last + _HOOKS_SECONDS):
        return LatestSession(session)
    run = _latest_run(records)
    return LatestSession(run[0].get("session"), run) if run else None


def _latest_run(records: Iterable[Record]) -> list[Record]:
    """Each start of a session begins a run. One that only had slash commands shows nothing."""
    runs: defaultdict[str, list[Record]] = defaultdict(list)
    found: list[Record] = []
    for record in records:
        session = record.get("session")
        if record.kind == "session" and record.get("source") not in ("compact", "late"):
            runs[session] = []
        runs[session].append(record)
        if _is_work(record):
            found = runs[session]
    return found


def _is_work(record: Record) -> bool:
    return record.kind not in ("session", "fault") and record.get("reason") != "slash_command"


def _prompted_after(moment: float) -> tuple[str, float]:
    """The session, if any, whose transcript has a later prompt than this, and that one's time."""
    own = (file for file in find.everywhere() if not find.owner(file[0])[2])
    for path, _, _ in sorted(own, key=lambda file: -file[2])[:_TRANSCRIPTS_TRIED]:
        prompts = (step for step in transcripts.backwards(path) if isinstance(step, Prompt))
        sent = next((p.time for p in prompts if not (p.is_command or p.mid_turn)), None)
        if sent and sent > moment:
            return find.owner(path)[1], sent
    return "", 0
