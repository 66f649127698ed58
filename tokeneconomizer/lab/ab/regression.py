"""Did compression cost the model anything? Two sessions of one prompt, compared call by call."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tokeneconomizer.base.text import plural, size
from tokeneconomizer.claude import originals
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.lab.ab.evidence import Evidence, Session
from tokeneconomizer.ledger.records import ToolOutput
from tokeneconomizer.output.shell.command import parse

PASS, FAIL, NO_VERDICT = "PASS", "FAIL", "NO VERDICT"
MAX_EXTRA_CALLS, MAX_EXTRA_TURNS = 1, 2
LEAST_SAVING, FROM_BYTES = 0.8, 500  # on a test run in which all passed

_TEST_RUNNERS = ("pytest", "unittest", "jest", "vitest", "mocha")
_WITH_TEST_TARGET = ("cargo", "go", "npm", "pnpm", "yarn", "bun", "make")
# `|| true` and `| tail` hide the exit code.
_REPORTS_FAILURE = re.compile(
    r"\b[1-9]\d* (?:failed|failing|errors?)(?=[,;]| in \d|$| \()"
    r"|^(?:FAIL|not ok\b|[#ℹ] fail [1-9])",
    re.M,
)
_SAME_OUTPUT = 0.05  # how far two runs of one command may differ in size


@dataclass(frozen=True)
class BashCall:
    """One Bash call of the session with the plugin. `before` is None where nothing tells it."""

    command: str
    before: int | None
    before_bytes: int | None
    after: int
    failed: bool
    all_passed: bool
    grew: bool

    @property
    def saving(self) -> float | None:
        return 1 - self.after / self.before if self.before else None


@dataclass(frozen=True)
class Comparison:
    name: str
    with_plugin: Session
    without: Session
    commands: list[BashCall]
    read_back: list[ToolResult]
    overhead: dict[str, int | None]
    obstacles: Sequence[str]  # why the sessions do not show what they were meant to

    @property
    def sessions(self) -> dict[str, Session]:
        return {"with": self.with_plugin, "without": self.without}

    @property
    def input(self) -> int:
        return sum(c.after if c.before is None else c.before for c in self.commands)

    @property
    def output(self) -> int:
        return sum(c.after for c in self.commands) + sum(len(c.text) for c in self.read_back)

    @property
    def saving(self) -> float | None:
        return 1 - self.output / self.input if self.input else None

    def verdict(self) -> tuple[str, str]:
        """The verdict and its reason."""
        if breaches := list(self._breaches()):
            return FAIL, "; ".join([*breaches, *self.obstacles])
        if self.obstacles or not self.commands:
            return NO_VERDICT, "; ".join(self.obstacles) or "no Bash call was made with the plugin"
        if unsure := [c for c in self.commands if c.all_passed and _unmeasured(c)]:
            return NO_VERDICT, f"nothing tells the size of {_name(unsure[0].command)} before"
        calls, turns = self._extra()
        kept = [f"{calls:+} Bash calls", f"{turns:+} turns"]
        if savings := [c.saving or 0 for c in self.commands if _must_shrink(c)]:
            kept.append(f"all-pass runs shrank by {min(savings):.1%} or more")
        if any(command.failed and command.before is not None for command in self.commands):
            kept.append("no failure grew")
        return PASS, ", ".join(kept)

    def notes(self) -> list[str]:
        mine, theirs = (Counter(map(_name, s.commands)) for s in self.sessions.values())
        notes = [
            f"Retry: {name} ran {count:,} times with the plugin, and {theirs[name]:,} without."
            for name, count in mine.items()
            if count > max(theirs[name], 1)
        ] or ["No retries."]
        if self.read_back:
            chars = sum(len(call.text) for call in self.read_back)
            times = plural(len(self.read_back), "time")
            notes.append(f"An original was read back {times}: {chars:,} chars, counted as output.")
        else:
            notes.append("No original was read back.")
        if (self.with_plugin.first_cache_read == 0) != (self.without.first_cache_read == 0):
            notes.append("Only one session began with a cold cache, which raises its tokens.")
        if unknown := sum(command.before is None for command in self.commands):
            notes.append(
                f"Counted as unchanged, with no ledger record and no counterpart without the "
                f"plugin: {plural(unknown, 'call')}."
            )
        return notes

    def _extra(self) -> tuple[int, int]:
        calls = len(self.with_plugin.commands) - len(self.without.commands)
        return calls, self.with_plugin.turns - self.without.turns

    def _breaches(self) -> Iterator[str]:
        calls, turns = self._extra()
        if calls > MAX_EXTRA_CALLS:
            yield f"{calls:,} extra Bash calls (at most {MAX_EXTRA_CALLS})"
        if turns > MAX_EXTRA_TURNS:
            yield f"{turns:,} extra turns (at most {MAX_EXTRA_TURNS})"
        for c in self.commands:
            if _must_shrink(c) and round(c.saving or 0, 9) < LEAST_SAVING:
                least = f"at least {LEAST_SAVING:.0%}"
                yield f"the all-pass run of {_name(c.command)} shrank by {c.saving:.1%} ({least})"
            if c.failed and c.grew:
                yield f"the failure of {_name(c.command)} grew from {c.before:,} to {c.after:,}"


def compare(
    name: str, mine: Evidence, without: Session, obstacles: Sequence[str] = ()
) -> Comparison:
    """Where `mine` has no ledger record of a call, `without` alone tells its size before."""
    records = {r.tool_use_id: r for r in mine.records if isinstance(r, ToolOutput)}
    controls = defaultdict(list)
    for call in without.calls:
        controls[_key(call)].append(call)
    commands, read_back, seen = [], [], Counter[object]()
    for call in mine.session.calls:
        if originals.is_read_by(call.arguments):
            read_back.append(call)
        elif call.tool == "Bash":
            same = controls[_key(call)]
            control = same[min(seen[_key(call)], len(same) - 1)].text if same else None
            seen[_key(call)] += 1
            commands.append(_command(call, control, records.get(call.id)))
    return Comparison(name, mine.session, without, commands, read_back, mine.overhead(), obstacles)


def _command(call: ToolResult, control: str | None, record: ToolOutput | None) -> BashCall:
    sent = call.text
    before, before_bytes = (None, None) if control is None else (len(control), size(control))
    # A timing with one more digit is no growth.
    grew = (
        control is not None
        and len(_without_numbers(sent)) > len(_without_numbers(control))
        and len(sent) > len(control)
    )
    if record and record.host_bytes is not None and record.sent_bytes is not None:
        removed = record.host_bytes - record.sent_bytes
        grew, had = removed < 0, size(sent) + removed
        if not removed or abs((before_bytes or 0) - had) > _SAME_OUTPUT * had:
            before, control = len(sent) + removed, None
        before_bytes = had
    failed = call.failed or any(_REPORTS_FAILURE.search(text) for text in (sent, control or ""))
    all_passed = not failed and _runs_tests(call.command)
    return BashCall(call.command, before, before_bytes, len(sent), failed, all_passed, grew)


def _must_shrink(command: BashCall) -> bool:
    return command.all_passed and (command.before_bytes or 0) >= FROM_BYTES


def _unmeasured(command: BashCall) -> bool:
    """Whether it is long enough that it should have shrunk, but its size before is unknown."""
    return command.before is None and command.after >= FROM_BYTES


def _runs_tests(command: str) -> bool:
    main = parse(command).main
    if main is None or main.has("--collect-only", "--co", "--help", "-h", "--list", "--no-run"):
        return False
    targets = [word for word in (main.subcommand, *main.operands) if word not in ("", "run")]
    is_test_target = main.program in _WITH_TEST_TARGET and targets[:1] == ["test"]
    return is_test_target or main.program in _TEST_RUNNERS


def _key(call: ToolResult) -> tuple[str, bool]:
    main = parse(call.command).main
    return main.text if main else " ".join(call.command.split()), call.failed


def _name(command: str) -> str:
    """The programs without their options, so that other options still count as a retry."""
    real = parse(command).real
    return " and ".join(dict.fromkeys(pipeline[0].name for pipeline in real)) or command[:40]


def _without_numbers(text: str) -> str:
    return re.sub(r"\d+", "0", text)
