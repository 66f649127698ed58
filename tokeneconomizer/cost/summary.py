"""The little of each transcript that decisions about a whole history need."""

import math
from itertools import pairwise, takewhile
from typing import NamedTuple

from tokeneconomizer.claude import models, tools
from tokeneconomizer.claude.transcript.conversation import Conversation
from tokeneconomizer.claude.transcript.prefix import TOOL, Piece, of_tool
from tokeneconomizer.cost.trace import REREAD_REQUESTS, Trace, tokens_of
from tokeneconomizer.governor import pings


class Restart(NamedTuple):
    """The request after a compaction. Its tokens leave out the user's words, if those were kept."""

    folded: bool
    written: float
    body: float  # above the prefix
    reread: float  # in the requests that followed


class Summary:
    """Of a conversation that has been read. It is pickled, so it holds plain values alone."""

    def __init__(self, conversation: Conversation, trace: Trace) -> None:
        offer, turns = conversation.prefix, trace.turns
        self.session, self.agent = conversation.session, conversation.agent
        self.agent_type = conversation.agent_type
        self.project, self.entrypoint = conversation.project, conversation.entrypoint
        self.used, self.odd_rows = conversation.used, conversation.odd_rows
        self.requests = len(turns)
        self.prompts = sum(turn.at_prompt for turn in turns)
        self.context = sum(turn.context for turn in turns)
        self.largest = max((turn.context for turn in turns), default=0)
        self.began = min((turn.time for turn in turns), default=0.0)
        self.ended = max((turn.time for turn in turns), default=0.0)
        self.sessions = sorted({turn.session for turn in turns})  # a resumed one can hold several
        self.model = turns[-1].model if turns else ""
        self.effort = turns[-1].effort if turns else ""
        self.compactions, self.summary_tokens = trace.compactions, trace.summary_tokens
        self.restarts = [_restart(trace, at) for at, turn in enumerate(turns) if turn.compaction]
        # A script's process ends with its last turn, while a person's waits for a prompt.
        self.stays_open = not (self.agent or self.entrypoint.startswith("sdk"))
        self.absences = _absences(trace) + [math.inf] * self.stays_open  # in seconds
        self.uncounted_output = trace.uncounted_output
        # The fixed prefix as it last stood. Sizes are in bytes.
        self.offered, self.instructing_servers = offer.sizes(), offer.instructions
        self.schemas = set(offer.schemas)  # none where the host does not record them
        self.has_recall = any(of_tool(name) in offer.schemas for name in tools.RECALLS)
        self.lists_skills = offer.skills is not None
        # By tool, in tokens: the schemas that were sent whole, and those that the plugin deferred.
        self.schema_tokens: dict[str, float] = {}
        self.deferred_by_plugin: dict[str, float] = {}
        if trace.prefixes:
            _size_schemas(self, trace, offer.deferred)


def _absences(trace: Trace) -> list[float]:
    pauses = (b.started - a.started for a, b in pairwise(trace.turns) if not b.after_work)
    return [pause for pause in pauses if pause >= pings.EVERY_SECONDS]


def _size_schemas(summary: Summary, trace: Trace, deferred: dict[str, int]) -> None:
    tokens = {Piece(*item.account[1:]): item.tokens for item in trace.prefixes[-1]}
    if Piece(TOOL, tools.SEARCH) in summary.schemas:
        rate = sum(tokens.values()) / summary.offered.total()
        large = {tool: size * rate for tool, size in tools.LARGE.items()}
        whole = {
            piece.name: tokens.get(piece, 0.0) for piece in summary.schemas if piece.kind == TOOL
        }
        if tools.AGENT in whole:  # its piece also has the list of agents, which stays
            whole[tools.AGENT] = min(whole[tools.AGENT], large[tools.AGENT])
        summary.schema_tokens = dict(sorted(whole.items()))
        summary.deferred_by_plugin = {
            t: n for t, n in large.items() if t in deferred and t not in whole
        }
    elif not (summary.schemas or summary.agent):
        # An older host. Take the present one's schemas, as far as the prefix has room for them.
        room = sum(tokens.values()) / 2 / sum(tools.LARGE.values())
        rate = min(1 / models.named(summary.model).bytes_per_token, room)
        summary.schema_tokens = {tool: size * rate for tool, size in tools.LARGE.items()}


def _restart(trace: Trace, at: int) -> Restart:
    turn = trace.turns[at]
    body = turn.context - tokens_of(trace.prefixes[turn.prefix])
    later = takewhile(lambda each: not each.compaction, trace.turns[at + 1 : at + REREAD_REQUESTS])
    items = (item for each in (turn, *later) for item in each.items)
    reread = tokens_of(item for item in items if item.result and item.result.reread)
    said = turn.said * turn.has_words
    written = turn.context - turn.counts[1]
    return Restart(turn.folded, max(written - said, 0), max(body - said, 0), reread)
