"""The little of each transcript that decisions about a whole history need."""

from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from tokeneconomizer.base.text import size
from tokeneconomizer.claude import listings, models, tools
from tokeneconomizer.claude.transcript import counts
from tokeneconomizer.claude.transcript.conversation import Conversation
from tokeneconomizer.claude.transcript.prefix import SKILL, TOOL, Piece, Prefix, of_tool
from tokeneconomizer.cost.trace import REREAD_REQUESTS, Trace, tokens_of
from tokeneconomizer.governor import shortening
from tokeneconomizer.governor.whole_listings import FILE_PREFIX

NOTE_BYTES = 270  # of a short listing's words on where the rest is, with a usual path


class Restart(NamedTuple):
    """The request after a compaction. Its tokens leave out the user's words, if those were kept."""

    folded: bool
    written: float
    body: float  # above the prefix
    reread: float  # in the requests that followed


class FirstRequest(NamedTuple):
    started: float
    answered: float
    read: int
    shared: float  # the tokens of its tools and system prompt; 0 where they are not recorded


class Summary:
    """Of a conversation that has been read. It is pickled, so it holds plain values alone."""

    def __init__(self, conversation: Conversation, trace: Trace) -> None:
        offer, turns = conversation.prefix, trace.turns
        self.session, self.agent = conversation.session, conversation.agent
        self.agent_type = conversation.agent_type
        self.is_fork = self.agent_type == tools.FORK  # it goes on from its parent's context
        self.project, self.entrypoint = conversation.project, conversation.entrypoint
        self.used, self.odd_rows = conversation.used, conversation.odd_rows
        self.requests = len(turns)
        self.prompts = sum(turn.at_prompt for turn in turns)
        self.context = sum(turn.context for turn in turns)
        self.largest = max((turn.context for turn in turns), default=0)
        self.largest_model = max(turns, key=lambda turn: turn.context).model if turns else ""
        self.auto_summaries = trace.auto_summaries
        self.began = min((turn.time for turn in turns), default=0.0)
        self.ended = max((turn.time for turn in turns), default=0.0)
        self.sessions = sorted({turn.session for turn in turns})  # a resumed one can hold several
        self.model = turns[-1].model if turns else ""
        self.effort = turns[-1].effort if turns else ""
        ttls = (counts.ttl(dict(zip(counts.NAMES, t.counts, strict=True))) for t in reversed(turns))
        self.lifetime = next(filter(None, ttls), None)  # of the last cache that it wrote
        self.compactions, self.summary_tokens = trace.compactions, trace.summary_tokens
        self.restarts = [_restart(trace, at) for at, turn in enumerate(turns) if turn.compaction]
        # A script's process ends with its last turn, while a person's waits for a prompt.
        self.stays_open = not (self.agent or self.entrypoint.startswith("sdk"))
        self.uncounted_output = trace.uncounted_output
        # The fixed prefix as it last stood. Sizes are in bytes.
        self.offered, self.instructing_servers = offer.sizes(), offer.instructions
        self.schemas = set(offer.schemas)  # none where the host does not record them
        self.has_recall = any(of_tool(name) in offer.schemas for name in tools.RECALLS)
        self.lists_skills = offer.skills is not None
        # By tool, in tokens: the schemas that were sent whole, and those that the plugin deferred.
        self.schema_tokens: dict[str, float] = {}
        self.deferred_by_plugin: dict[str, float] = {}
        # By skill and MCP server, what a shorter listing would leave out, and where one did.
        self.spare_bytes = {
            piece: _spare_bytes(piece, text)
            for piece, text in offer.texts.items()
            if piece in self.offered and piece not in offer.schemas  # as a loaded server is
        }
        self.shortened = {piece for piece, text in offer.texts.items() if _is_shortened(text)}
        self.spare_tokens: dict[Piece, float] = {}
        self.first: FirstRequest | None = None
        if trace.prefixes:
            _size_prefix(self, trace, offer)


def _size_prefix(summary: Summary, trace: Trace, offer: Prefix) -> None:
    tokens = {Piece(*item.account[1:]): item.tokens for item in trace.prefixes[-1]}
    rates = {piece: tokens.get(piece, 0.0) / count for piece, count in summary.offered.items()}
    summary.spare_tokens = {piece: n * rates[piece] for piece, n in summary.spare_bytes.items()}
    first = next(turn for turn in trace.turns if turn.context)
    shared = sum(count * rates.get(piece, 0.0) for piece, count in offer.schemas.items())
    summary.first = FirstRequest(first.started, first.time, first.counts[1], shared)
    if Piece(TOOL, tools.SEARCH) in summary.schemas:
        _size_schemas(summary, tokens, offer.deferred)
    elif not summary.schemas:
        _assume_the_present_host(summary, sum(tokens.values()))


def _is_shortened(text: str) -> bool:
    """A server's instructions, and the last skill of a listing, say where the rest is."""
    return text.endswith(shortening.MORE) or FILE_PREFIX in text


@lru_cache(maxsize=1_024)  # most sessions list the same skills
def _spare_bytes(piece: Piece, text: str) -> int:
    if piece.kind == SKILL:
        return size(text) - size(shortening.short_skill(piece.name, text))
    instructions = text.partition("\n")[2].strip()  # its heading stays
    return max(size(instructions) - size(shortening.first_clause(instructions)) - NOTE_BYTES, 0)


def _size_schemas(summary: Summary, tokens: dict[Piece, float], deferred: dict[str, int]) -> None:
    rate = sum(tokens.values()) / summary.offered.total()
    large = {tool: count * rate for tool, count in tools.LARGE.items()}
    whole = {piece.name: tokens.get(piece, 0.0) for piece in summary.schemas if piece.kind == TOOL}
    if tools.AGENT in whole:  # its piece also has the list of agents, which stays
        whole[tools.AGENT] = min(whole[tools.AGENT], large[tools.AGENT])
    summary.schema_tokens = dict(sorted(whole.items()))
    summary.deferred_by_plugin = {
        t: n for t, n in large.items() if t in deferred and t not in whole
    }


def _assume_the_present_host(summary: Summary, prefix: float) -> None:
    """For an older one: its schemas and its own skills, as far as the prefix has room for them."""
    schemas = dict(tools.LARGE_IN_AGENTS if summary.agent else tools.LARGE)
    if summary.agent_type in (tools.EXPLORE, tools.PLAN):
        del schemas[tools.AGENT]
    elif summary.agent and summary.agent_type != tools.GENERAL and not summary.lists_skills:
        return  # its definition may name its few tools
    room = prefix / 2 / sum(schemas.values())
    rate = min(1 / models.named(summary.model).bytes_per_token, room)
    summary.schema_tokens = {tool: count * rate for tool, count in schemas.items()}
    if not summary.lists_skills:
        each = listings.BUNDLED_SPARE_BYTES * rate / len(listings.BUNDLED_SKILLS)
        summary.spare_tokens |= {
            Piece(SKILL, name): each for name in sorted(listings.BUNDLED_SKILLS)
        }


def _restart(trace: Trace, at: int) -> Restart:
    turn = trace.turns[at]
    body = turn.context - tokens_of(trace.prefixes[turn.prefix])
    later = takewhile(lambda each: not each.compaction, trace.turns[at + 1 : at + REREAD_REQUESTS])
    items = (item for each in (turn, *later) for item in each.items)
    reread = tokens_of(item for item in items if item.result and item.result.reread)
    said = turn.said * turn.has_words
    written = turn.context - turn.counts[1]
    return Restart(turn.folded, max(written - said, 0), max(body - said, 0), reread)
