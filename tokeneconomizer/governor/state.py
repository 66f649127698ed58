"""All that the governor knows of a session.

It is kept in a note, since the command hooks of a compaction and the status line are other
processes, and since a resume, a fork and a new resident process go on from it. Only its
`progress`, which changes at every step, stays in the resident process's memory.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from typing import TypedDict

from tokeneconomizer.base import state as notes

PLUGIN, HOST, USER = "plugin", "host", "user"  # who set a compaction off
# What a session has shown to stand in the way of folds; doctor/governor_check.py explains each.
# All but the first are looked at again at each prompt.
UNANSWERED, UNHEARD, OWN_WINDOW = "unanswered", "unheard", "own_window"
UNSAVED, NO_RECALL = "unsaved", "no_recall"
_MOST_MARKS = 5_000


class CompactionFacts(TypedDict, total=False):
    cause: str  # who set it off. Absent until it has begun
    reason: str
    method: str
    before: int | None  # tokens of context
    at: float
    unsent: int  # tokens that had come since the last response, which no request measures


@dataclass
class Progress:
    """Where the main loop stands. A process that knows nothing yet measures the next response."""

    model: str = ""
    sent: int = 0  # tokens of context
    size: int = 0  # those and the response's
    needs_measure: bool = True  # the next response may show another base
    was_lowered: bool = False  # the window, since the last measure
    waits_for_prompt: bool = False  # something stood in the way, so no step looks again
    lifetime: str = ""  # that this run has chosen for the cache, until it is recorded
    window: dict[str, object] = field(default_factory=dict)  # as the host last reported it


@dataclass
class GovernorState:
    started: int = 0  # the host's mark of a conversation, which a resume and a fork keep
    session: str = ""
    parent: str = ""  # the session of which this one is a fork

    # Deferral.
    has_tool_search: bool = True
    deferred: dict[str, int] = field(default_factory=dict)  # by tool, its schema's tokens
    deferral_reason: str = ""  # until the deferral is recorded

    # Listings.
    shortens_listings: bool = False
    shortened: dict[str, bool] = field(default_factory=dict)  # by an entry's kind and name
    instructions: dict[str, str] = field(default_factory=dict)  # by server, the file of its own
    spared_in_listings: dict[str, int] = field(default_factory=dict)  # tokens, for a fork's receipt

    # The cache, and effort.
    lifetime: str = ""  # none for the host's own
    warm_until: float = 0.0  # by the latest ping, of which the host knows nothing
    went_badly: bool = False  # the last turn

    # Compaction.
    base: int = 0  # the first request's context, or the first since a compaction
    last_size: int = 0  # of the context before the last compaction
    came_back: int = 0  # tokens that a compaction took out of view, and the model has read again
    setbacks: int = 0
    is_paused: bool = False
    hindrance: str = ""
    offers_recall: bool = False  # once it does it goes on, since a digest may name the tool
    asked: CompactionFacts = field(default_factory=CompactionFacts)  # wanted, or under way
    compacted: CompactionFacts = field(default_factory=CompactionFacts)  # done, not yet measured

    progress: Progress = field(default_factory=Progress, compare=False)


_progress: dict[str, Progress] = {}  # of the one session that this process last served


def load(session: str) -> GovernorState | None:
    return _load(f"governor.{session}")


def current(session: str) -> GovernorState:
    """The session's state, or that of one of which nothing is known."""
    return load(session) or GovernorState()


def of_parent(started: int) -> GovernorState | None:
    """A fork has a new session id, and names no parent."""
    return _load(f"governor.started.{started}") if started else None


def save(session: str, state: GovernorState) -> None:
    note = {name: value for name, value in vars(state).items() if name != "progress"}
    notes.save(f"governor.{session}", note)
    if state.started:
        notes.save(f"governor.started.{state.started}", note)


def listing_key(kind: str, name: str) -> str:
    """Of an entry, in `shortened`."""
    return f"{kind} {name}"


def folded_marks(state: GovernorState) -> list[int]:
    """Those of rereads.py, for the latest results that left the view. No step has to load them."""
    return list(notes.load(f"folded.{state.started}").get("marks", ()))


def add_folded_marks(state: GovernorState, marks: list[int]) -> None:
    notes.save(f"folded.{state.started}", {"marks": (folded_marks(state) + marks)[-_MOST_MARKS:]})


def start_afresh(session: str) -> Progress:
    _progress.clear()
    return _progress.setdefault(session, Progress())


@contextmanager
def changing(session: str) -> Iterator[GovernorState]:
    """The session's state. What the block changes is saved, unless it raises."""
    state = current(session)
    before = replace(state, asked=state.asked.copy(), compacted=state.compacted.copy())
    state.progress = _progress.get(session) or start_afresh(session)
    yield state
    if state != before:
        save(session, state)


def _load(name: str) -> GovernorState | None:
    note = notes.load(name)
    known = {each.name: note[each.name] for each in fields(GovernorState) if each.name in note}
    return GovernorState(**known) if note else None
