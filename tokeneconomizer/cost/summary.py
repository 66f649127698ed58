"""The little of each transcript that decisions about a whole history need."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import takewhile

from tokeneconomizer.claude import models, tools
from tokeneconomizer.claude.transcript.conversation import Conversation
from tokeneconomizer.claude.transcript.prefix import TOOL, Piece
from tokeneconomizer.cost.trace import REREAD_REQUESTS, Trace, Turn


@dataclass(slots=True)
class Summary:
    session: str
    agent: str
    requests: int = 0
    prompts: int = 0
    context: int = 0  # summed over the requests
    largest: int = 0
    began: float = 0.0
    ended: float = 0.0
    sessions: list[str] = field(default_factory=list)  # a resumed one can hold several
    model: str = ""  # of the last request
    effort: str = ""
    project: str = ""
    entrypoint: str = ""
    used: set[Piece] = field(default_factory=set)
    # The fixed prefix as it last stood. Pieces are in bytes.
    offered: Counter[Piece] = field(default_factory=Counter)
    schemas: set[Piece] = field(default_factory=set)  # none where the host does not record them
    # By tool, in tokens: the schemas that were sent whole, and those that the plugin deferred.
    schema_tokens: dict[str, float] = field(default_factory=dict)
    deferred_by_plugin: dict[str, float] = field(default_factory=dict)
    lists_skills: bool = False
    instructing_servers: dict[str, int] = field(default_factory=dict)  # in bytes
    compactions: list[tuple[float, str]] = field(default_factory=list)
    # For each compaction: the tokens that the next request wrote, had above the prefix, and reread.
    restarts: list[tuple[int, int, int]] = field(default_factory=list)
    summary_tokens: list[int] = field(default_factory=list)
    uncounted_output: float = 0.0
    odd_rows: Counter[str] = field(default_factory=Counter)


def of(conversation: Conversation, trace: Trace) -> Summary:
    """Once the conversation is read."""
    offer, turns = conversation.prefix, trace.turns
    summary = Summary(
        conversation.session,
        conversation.agent,
        requests=len(turns),
        prompts=sum(turn.at_prompt for turn in turns),
        context=sum(turn.context for turn in turns),
        largest=max((turn.context for turn in turns), default=0),
        began=min((turn.time for turn in turns), default=0.0),
        ended=max((turn.time for turn in turns), default=0.0),
        sessions=sorted({turn.session for turn in turns}),
        model=turns[-1].model if turns else "",
        effort=turns[-1].effort if turns else "",
        project=conversation.project,
        entrypoint=conversation.entrypoint,
        used=set(conversation.used),
        offered=offer.sizes(),
        schemas=set(offer.schemas),
        compactions=trace.compactions,
        lists_skills=offer.skills is not None,
        instructing_servers=dict(offer.instructions),
        restarts=[_restart(trace, at) for at, turn in enumerate(turns) if turn.compaction],
        summary_tokens=trace.summary_tokens,
        uncounted_output=trace.uncounted_output,
        odd_rows=conversation.odd_rows,
    )
    if trace.prefixes:
        _size_schemas(summary, trace, offer.deferred_tools())
    return summary


def _size_schemas(summary: Summary, trace: Trace, deferred: list[str]) -> None:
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


def _reread_tokens(turn: Turn) -> float:
    return sum(item.tokens for item in turn.items if item.result and item.result.reread)


def _restart(trace: Trace, at: int) -> tuple[int, int, int]:
    turn = trace.turns[at]
    body = turn.context - sum(item.tokens for item in trace.prefixes[turn.prefix])
    later = takewhile(lambda each: not each.compaction, trace.turns[at + 1 : at + REREAD_REQUESTS])
    reread = sum(map(_reread_tokens, [turn, *later]))
    return turn.context - turn.counts[1], round(body), round(reread)
