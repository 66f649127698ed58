"""Reading what a run kept: the host's transcripts and the plugin's ledger."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from tokeneconomizer.base import files, jsonl
from tokeneconomizer.base.values import text
from tokeneconomizer.claude import tools
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.claude.transcript import find, reader, rows, steps
from tokeneconomizer.claude.transcript.steps import Attachment, Call, Compaction, Request
from tokeneconomizer.guards.loops import failure_signature
from tokeneconomizer.lab import processes, stats
from tokeneconomizer.lab.ab.attempt import LEDGER, output_folders
from tokeneconomizer.lab.run import StoredRun
from tokeneconomizer.lab.runformat import StoredCall
from tokeneconomizer.ledger import ingest, schema, sums
from tokeneconomizer.ledger import reader as ledger_reader
from tokeneconomizer.ledger.records import Record
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.ledger.weights import ByModel, Tariff, together
from tokeneconomizer.output.shell.command import parse

_OWN_HOOK = "hooks/launch.sh"


@dataclass
class Session:
    """What one session did and used, by the host's transcripts, subagents and pings included."""

    tokens: Tokens = field(default_factory=Tokens)
    calls: list[ToolResult] = field(default_factory=list)
    models: set[str] = field(default_factory=set)  # of the main agent
    versions: set[str] = field(default_factory=set)
    began: float | None = None
    first_cache_read: int | None = None
    unmetered: int = 0  # responses for which the host was told no input
    hooked: bool = False  # a hook of this plugin replied with something
    by_tariff: dict[Tariff, Tokens] = field(default_factory=dict)  # `tokens`, split
    pings: int = 0  # their usage is in `tokens`
    compactions: int = 0
    folds: int = 0  # the compactions that no model wrote
    rewritten_calls: int = 0  # another hook changed their input
    rewritten_results: int = 0  # by a mod, which may be another plugin's

    @property
    def by_model(self) -> ByModel:
        return together([{model: used} for (model, _, _), used in self.by_tariff.items()])

    @property
    def turns(self) -> int:
        return self.tokens.requests - self.pings

    @property
    def usage_known(self) -> bool:
        return self.turns > 0 and not (self.unmetered or self.tokens.unknown)

    @property
    def commands(self) -> list[str]:
        return [call.command for call in self.calls if call.tool == "Bash"]

    @property
    def recalls(self) -> int:
        return sum(tools.is_recall(call.tool) for call in self.calls)

    def repeated_failures(self) -> int:
        """The failed calls that failed as an earlier, equal call had."""
        seen = Counter(
            (c.tool, c.command or str(c.arguments), failure_signature(c.text))
            for c in self.calls
            if c.failed
        )
        return seen.total() - len(seen)

    def left_out(self, expected: Iterable[str]) -> list[str]:
        """The expected commands that it never ran. "git log" is found in `git -C x log -5`."""
        ran = [f" {s.text} " for line in self.commands for s in parse(line).commands]
        ran += [f" {' '.join(line.split())} " for line in self.commands]
        return [e for e in expected if not any(f" {' '.join(e.split())} " in line for line in ran)]


@dataclass(frozen=True)
class Evidence:
    session: Session
    records: list[Record]

    def of_kind(self, kind: str) -> list[Record]:
        return [record for record in self.records if record.kind == kind]

    def overhead(self) -> dict[str, int | None]:
        """The plugin's own tokens by name. A sum is None if any part of it is unknown."""
        each = [record.overhead for record in self.records if record.overhead]
        names = dict.fromkeys(name for counts in each for name in counts)
        return {name: stats.total(counts.get(name, 0) for counts in each) for name in names}

    def faults(self) -> dict[str, int]:
        return dict(Counter(str(record.get("name")) for record in self.of_kind("fault")))


def write_back(outputs: Mapping[str, bytes], folder: Path) -> None:
    """Lay out kept transcripts and ledgers in `folder`, as a CLAUDE_CONFIG_DIR and a TE_HOME."""
    for name, data in outputs.items():
        for prefix, place in output_folders(folder).items():
            inner = PurePath(name.removeprefix(prefix))
            # A run's folder may be someone else's, so its names are not trusted as paths.
            if name.startswith(prefix) and not (inner.anchor or ".." in inner.parts):
                path = place / inner  # Several calls can share one month's ledger file.
                before = path.read_bytes() if prefix == LEDGER and path.exists() else b""
                files.write_atomic(path, before.replace(data, b"") + data)


def of_outputs(outputs: Mapping[str, bytes]) -> Evidence:
    with processes.private_folder() as top:
        write_back({name: data for name, data in outputs.items() if name.endswith(".jsonl")}, top)
        projects, ledger = output_folders(top).values()
        records = list(ledger_reader.read(folder=ledger)) if ledger.is_dir() else []
        pings = [r for r in records if r.kind == "usage" and r.get("source") == schema.PING]
        return Evidence(read_session(sorted(map(str, projects.glob("*/*.jsonl"))), pings), records)


def of_call(run: StoredRun, call: StoredCall) -> Evidence:
    return of_outputs(run.outputs(call, ".jsonl"))


def read_session(transcripts: list[str], pings: Sequence[Record] = ()) -> Session:
    """`transcripts` are those of main agents: several, if the agent itself ran `claude`."""
    used = dict(ingest.usage_by(transcripts, (ping.model_dump() for ping in pings), *sums.TARIFF))
    session = Session(tokens=sum(used.values(), Tokens()), by_tariff=used, pings=len(pings))
    for transcript in transcripts:
        for number, (path, _, _) in enumerate(find.of_session(transcript)):
            _take_file(session, path, is_main=number == 0)
    # A side question's transcript repeats its session's calls.
    calls: dict[str, ToolResult] = {}
    for call in session.calls:
        if call.tool:
            calls.setdefault(call.id, call)
    session.calls = list(calls.values())
    return session


def _take_file(session: Session, path: str, *, is_main: bool) -> None:
    calls: dict[str, ToolResult] = {}
    for step in reader.forwards(path, sidechains=True):
        session.began = session.began or step.time or None
        if isinstance(step, Attachment):
            session.hooked |= _is_own_reply(step)
            session.folds += step.kind == steps.SUMMARY and rows.is_fold(step.text)
            session.rewritten_calls += '"updatedInput"' in text(step.fields.get("stdout"))
        elif isinstance(step, Compaction):
            session.compactions += 1
        elif isinstance(step, Call):
            calls[step.result.id] = step.result
            session.rewritten_results += step.is_rewritten
        elif isinstance(step, Request):
            calls.update((call.id, call) for call in step.calls if call.id not in calls)
            # A gateway may report the output alone, and no real request is empty.
            session.unmetered += not step.context
            session.versions |= {step.host_version} - {""}
            if is_main and not step.is_sidechain:
                session.models |= {step.model} - {""}
                if session.first_cache_read is None:
                    session.first_cache_read = step.counts["cache_read"]
    session.calls += calls.values()


def _is_own_reply(attachment: Attachment) -> bool:
    is_own = _OWN_HOOK in text(attachment.fields.get("command"))
    return is_own and bool(jsonl.parse(text(attachment.fields.get("stdout")).encode()))
