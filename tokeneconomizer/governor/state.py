"""What the governor remembers of a session, and the sizes that follow from it."""

from dataclasses import asdict, dataclass, field, fields

from tokeneconomizer import settings
from tokeneconomizer.base import state
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude import models
from tokeneconomizer.governor import compaction
from tokeneconomizer.governor.profiles import PROFILES, Profile, Sizes
from tokeneconomizer.settings import profile
from tokeneconomizer.settings.sections import Context


@dataclass
class Memory:
    started: int = 0  # the host's mark of a conversation, which a resume and a fork keep
    origin: str = ""  # the transcript in which the conversation began
    has_tool_search: bool = True
    deferred: dict[str, int] = field(default_factory=dict)  # by tool, its schema's tokens
    deferral_reason: str = ""  # until the deferral is recorded
    base: int = 0  # the first request's context, or the first since a compaction
    setbacks: int = 0
    asked: Json = field(default_factory=dict)  # why the window was last lowered, and at what size
    compacted: Json = field(default_factory=dict)  # a compaction whose result is not yet measured


def load(session: str) -> Memory | None:
    return _load(f"governor.{session}")


def of_parent(started: int) -> Memory | None:
    """A fork has a new session id, and names no parent."""
    return _load(f"governor.started.{started}") if started else None


def save(session: str, memory: Memory) -> None:
    state.save(f"governor.{session}", asdict(memory))
    if memory.started:
        state.save(f"governor.started.{memory.started}", asdict(memory))


def _load(name: str) -> Memory | None:
    note = state.load(name)
    return (
        Memory(**{f.name: note[f.name] for f in fields(Memory) if f.name in note}) if note else None
    )


def profile_in_force() -> Profile:
    return PROFILES[profile.in_force()]


def thresholds(memory: Memory, model: str) -> Sizes | None:
    if not settings.get(Context).compact:
        return None
    weight = models.named(model).cache_read
    return compaction.thresholds(profile_in_force(), memory.base, weight, memory.setbacks)


def watch(sizes: Sizes | None) -> Json:
    """The sizes from which the mod asks. Below them it starts no process."""
    return {"prompt": min(sizes), "step": sizes.ceiling} if sizes else {}
