"""What one transcript's context held, in tokens. It has no prompt, output or command line."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from tokeneconomizer.claude.transcript.prefix import SYSTEM, Piece

# A part of the bill, and the kind and name of a line in it.
Account = tuple[str, str, str]
PREFIX, REWRITES, TOOL_OUTPUT = "fixed_prefix", "cache_rewrites", "tool_output"
READS, LOOPS, SUBAGENTS, OUTPUT = "repeated_reads", "failure_loops", "subagents", "output"
INPUTS, THINKING, REPLIES, PROMPTS = "tool_inputs", "thinking", "replies", "prompts"
COMPACTIONS, SIDE, OVERHEAD = "compactions", "side_requests", "plugin_overhead"
UNKNOWN, REMAINDER = "unknown", "remainder"
COMMAND, TOOL, FILE = "command", "tool", "file"  # kinds of line
SUMMARIES = (COMPACTIONS, "source", "carrying the summaries")
DIGESTS = (COMPACTIONS, "source", "carrying the folds")
RECALLS = (COMPACTIONS, "source", "recalls")
ALREADY, CUT = "already_compressed", "cut_by_host"  # why the gate was not asked about a result
AUTO, MANUAL = "auto", "manual"
REREAD_REQUESTS = 20  # a file read later than this after a compaction belongs to new work
NOT_ITEMISED = Piece(SYSTEM, "not itemised")
LISTINGS, POINTER, THIN = "listings", "skill_pointer", "thin_numbers"  # the mechanisms of a Cut


class Cut(NamedTuple):
    """Tokens that a mechanism takes out of what joins the context."""

    mechanism: str
    tokens: float
    was_made: bool = False  # in the real session
    repeats: int = 0  # a text's number, where it is cut only while the context has that text


class AutoSummary(NamedTuple):
    """A compaction that nobody typed and that is no fold."""

    time: float
    size: int  # tokens of context
    model: str
    has_words: bool = False  # so the plugin ran, and may have set it off


class _Compact:
    """A dataclass that is pickled as its fields' values, which is far quicker than by name."""

    __slots__ = ()

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        kind: type = type(self)
        return kind, _values_of(kind)(self)


@cache
def _values_of(kind: type) -> Callable[[object], tuple[object, ...]]:
    return attrgetter(*(each.name for each in fields(kind)))


@dataclass(slots=True)
class Result(_Compact):
    """A tool result, and what today's filters make of it."""

    id: str
    kind: str
    name: str
    bytes: int
    reason: str  # the gate's, or why it was not asked
    eligible: bool = False
    avoidable: int = 0  # bytes
    reread: bool = False  # a recall, or a file that the last compaction took out of the context


@dataclass(slots=True)
class Item(_Compact):
    """Something that joined the context. One that no request carried has no tokens."""

    account: Account
    tokens: float
    result: Result | None = None


@dataclass(slots=True)
class Turn(_Compact):
    """A request, with the `items` that joined the context between it and the next."""

    id: str
    session: str
    time: float
    started: float
    model: str
    counts: tuple[int, ...]  # by counts.NAMES
    context: int  # 0 where the host reported none
    items: list[Item] = field(default_factory=list)
    prefix: int = 0  # which of the trace's prefixes it sent
    # The share of what the last request carried that this one still has.
    kept: float = 1.0
    thinking_kept: float = 1.0
    compaction: str = ""  # AUTO or MANUAL, where one came just before it
    folded: bool = False  # and no model wrote it
    has_words: bool = False  # and the plugin kept the user's words, as a fold always does
    at_prompt: bool = False  # it begins the answer to a typed prompt
    after_work: bool = False  # it waited for a tool or a background agent, and not for the user
    after_esc: bool = False  # the user had interrupted the turn before it
    seconds: float = 0.0  # until its response ended
    cuts: tuple[Cut, ...] = ()  # that could be made in its items
    holdable: bool = False  # and that was plain text, in the terminal
    suspect: str = ""  # what came just before it that is known to lose the cache
    miss_reason: str = ""  # the API's own
    agents: int = 0  # that its calls started
    loop: Account | None = None  # it only went round a failure loop
    thinking: float = 0.0  # tokens of its output
    said: float = 0.0  # tokens of all the prompts that were typed before it
    effort: str = ""


@dataclass(slots=True)
class Trace:
    opening: list[Item] = field(default_factory=list)  # what the first request carried
    turns: list[Turn] = field(default_factory=list)
    prefixes: list[list[Item]] = field(default_factory=list)
    agent: str = ""
    compactions: list[tuple[float, str]] = field(default_factory=list)  # when, and AUTO or MANUAL
    auto_summaries: list[AutoSummary] = field(default_factory=list)
    uncounted_output: float = 0.0  # the tokens that placeholder counts leave out, as estimated
    summary_tokens: list[int] = field(default_factory=list)  # of those with nothing added


def tokens_of(items: Iterable[Item]) -> float:
    total = 0.0
    for item in items:  # for the usual few, this takes half the time of `sum`
        total += item.tokens
    return total
