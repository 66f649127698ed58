"""What one session did and used, read from the host's transcripts alone, subagents included."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from tokeneconomizer.base import jsonl
from tokeneconomizer.guard.loops import failure_signature
from tokeneconomizer.ledger import ingest
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.shell.command import parse
from tokeneconomizer.transcript import counts, find, rows
from tokeneconomizer.transcript.calls import Pairing, ToolCall

_OWN_HOOK = "hooks/launch.sh"


@dataclass
class Session:
    tokens: Tokens = field(default_factory=Tokens)
    calls: list[ToolCall] = field(default_factory=list)
    models: set[str] = field(default_factory=set)  # of the main agent
    versions: set[str] = field(default_factory=set)
    began: float | None = None
    first_cache_read: int | None = None
    unmetered: int = 0  # responses for which the host was told no input
    hooked: bool = False  # a hook of this plugin replied with something

    @property
    def turns(self) -> int:
        return self.tokens.requests

    @property
    def usage_known(self) -> bool:
        return self.turns > 0 and not (self.unmetered or self.tokens.unknown)

    @property
    def commands(self) -> list[str]:
        return [call.use.command for call in self.calls if call.use.tool == "Bash"]

    def repeated_failures(self) -> int:
        """The failed calls that failed as an earlier, equal call had."""
        seen = Counter(
            (c.use.tool, c.use.command or str(c.use.arguments), failure_signature(c.use.result))
            for c in self.calls
            if c.failed
        )
        return seen.total() - len(seen)

    def left_out(self, expected: Iterable[str]) -> list[str]:
        """The expected commands that it never ran. "git log" is found in `git -C x log -5`."""
        ran = [f" {s.text} " for line in self.commands for s in parse(line).commands]
        ran += [f" {' '.join(line.split())} " for line in self.commands]
        return [e for e in expected if not any(f" {' '.join(e.split())} " in text for text in ran)]


def read(transcripts: Iterable[str]) -> Session:
    """`transcripts` are main agents'. There are several if the agent itself ran `claude`."""
    transcripts = list(transcripts)
    session = Session(tokens=sum(ingest.usage_of(transcripts).values(), Tokens()))
    for transcript in transcripts:
        for number, (path, _, _) in enumerate(find.of_session(transcript)):
            _take_file(session, path, is_main=number == 0)
    # An aside replays its session's calls.
    calls: dict[str, ToolCall] = {}
    for call in session.calls:
        if call.use.tool:
            calls.setdefault(call.id, call)
    session.calls = list(calls.values())
    return session


def _take_file(session: Session, path: str, *, is_main: bool) -> None:
    pairing = Pairing()
    sent: dict[tuple[str, str], int] = {}
    for row, _ in rows.forwards(path):
        if not row:
            continue
        session.began = session.began or rows.time_of(row)
        session.hooked |= _is_own_reply(row.get("attachment"))
        session.calls += pairing.take(row)
        if not isinstance(message := row.get("message"), dict):
            continue
        if row.get("type") == "assistant" and message.get("model") != counts.SYNTHETIC_MODEL:
            used = counts.read(message.get("usage"))
            response = rows.text(message.get("id")), rows.text(row.get("requestRef"))
            sent[response] = max(sent.get(response, 0), counts.context(used))
            session.versions |= {rows.text(row.get("version"))} - {""}
            if is_main and not row.get("isSidechain"):
                session.models |= {rows.text(message.get("model"))} - {""}
                if session.first_cache_read is None:
                    session.first_cache_read = used["cache_read"]
    session.calls += pairing.unanswered()
    # A gateway may report the output alone, and no real request is empty.
    session.unmetered += sum(size == 0 for size in sent.values())


def _is_own_reply(attachment: object) -> bool:
    if not isinstance(attachment, dict) or _OWN_HOOK not in rows.text(attachment.get("command")):
        return False
    return bool(jsonl.parse(rows.text(attachment.get("stdout")).encode()))
