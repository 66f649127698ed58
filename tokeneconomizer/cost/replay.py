"""One conversation's requests, run again under a policy. The model does just what it did."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tokeneconomizer.claude.transcript.counts import SHORT_TTL
from tokeneconomizer.cost import replay_requests
from tokeneconomizer.cost.replay_requests import ReplayRequest
from tokeneconomizer.cost.trace import MANUAL, Cut
from tokeneconomizer.governor import deferral, pings, timing
from tokeneconomizer.governor.profiles import LOSSLESS, Profile, Sizes

LIKELY, WORSE, BETTER = "likely", "worse", "better"
_REREADING_OUTPUT_TOKENS = 100
_SKILL_TOKENS = 5_000  # the host's own copy of the skills in use, where a digest cuts one
_SUMMARY_PROMPT_TOKENS = 2_300


class Assumptions(NamedTuple):
    """What a compaction costs, in tokens but for `requests`, and how well the filters do."""

    summary: int = 6_000  # the output of its request
    restart: int = 12_500  # the context above the prefix, just after a summary
    rewritten: int = 12_500  # what the next request writes, which can include some of the prefix
    digest: int = 10_500  # a fold's. The user's words come on top of this and of `restart`
    reread: int = 8_000
    requests: int = 5  # that do the rereading
    filtered: float = 1.0  # the share of the bytes taken out that the model does not read back


def scenarios(likely: Assumptions) -> dict[str, Assumptions]:
    return {
        LIKELY: likely,
        WORSE: likely._replace(
            digest=likely.digest + _SKILL_TOKENS,
            reread=max(likely.reread * 2, 20_000),
            requests=10,
            filtered=0.5,
        ),
        BETTER: likely._replace(reread=likely.reread // 2, requests=2),
    }


def summary_input(context: float, step: float, price: float, plain_price: float) -> float:
    """The cost of sending a context for its summary. The latest `step` lies past the cache mark."""
    return price * (context - step) + plain_price * (step + _SUMMARY_PROMPT_TOKENS)


class Caching(NamedTuple):
    """How long the cache lasts. With the defaults, that is as long as with no plugin."""

    lifetime: int = 0  # seconds; 0 for the host's own
    keeps_warm: bool = False
    while_away: int = 0  # the most pings while the user is away
    stays_open: bool = False  # after the last turn, whose pings are then wasted


class Policy(NamedTuple):
    """With the defaults, the replay repeats the real session."""

    as_it_was: bool = True
    host_compacts_at: int | None = None
    governor: Profile | None = None  # where compaction is left to the plugin
    keeps_words: bool = False  # the user's, after a summary. A fold always does
    filters: bool = False
    prefix_change: float = 0.0  # tokens, in the part that conversations share
    listing_change: float = 0.0  # tokens, in the part that each conversation writes for itself
    first_read_change: float = 0.0  # tokens that the first request finds in the cache
    cutting: tuple[str, ...] = ()  # the mechanisms whose cuts are made
    deferred: Mapping[str, float] = {}  # the tokens that a tool's first use brings back
    caching: Caching | None = None  # None: the cache expires where it really did
    cheap_reads: bool = False
    halves_thinking: bool = False
    by_model: Mapping[str, int | None] = {}  # in the place of `host_compacts_at`
    # The host leaves the last step out of a summary, and keeps it. Else `restart` takes that in.
    keeps_last_step: bool = False

    def with_lifetime(self, lifetime: int) -> "Policy":
        return self._replace(caching=(self.caching or Caching())._replace(lifetime=lifetime))


@dataclass(slots=True)
class ReplayOutcome:
    effective: float = 0.0
    compactions: int = 0
    folds: int = 0
    mid_turn: int = 0
    pings: int = 0
    weighted: float = 0.0  # the effective tokens, each times its request's weight

    @property
    def summaries(self) -> int:
        return self.compactions - self.folds

    def add(self, other: "ReplayOutcome") -> None:
        self.effective += other.effective
        self.compactions += other.compactions
        self.folds += other.folds
        self.mid_turn += other.mid_turn
        self.pings += other.pings
        self.weighted += other.weighted


class Replay:
    """A history has millions of requests under each policy, so an ordinary one takes few steps."""

    def __init__(self, policy: Policy, assumed: Assumptions) -> None:
        self._policy, self._assumed = policy, assumed
        self._profile = policy.governor or LOSSLESS
        self._outcome = ReplayOutcome()
        self.costs: list[float] = []  # of each request
        self.contexts: list[float] = []  # what each request that is made leaves in the cache
        self.folded: list[int] = []  # the places in `contexts` that follow a fold
        self._body = self._cached = 0.0
        self._base = 0.0  # the context just after the last compaction, and what was reread
        self._setbacks = 0
        self._sizes: Sizes | None = None
        self._first_limit = math.inf  # below it, neither the plugin nor the host compacts
        self._host_limit = math.inf
        # By place, how the conversation stood before each request that a rewind can go back to.
        self._stood: dict[int, tuple[float, float, float, bool]] = {}
        self._undone = False  # the replay leaves out the last real compaction and its rereads
        self._unloaded = dict(policy.deferred)
        self._in_view: set[int] = set()  # the texts that a cut can point to
        self._expired: ReplayRequest | None = None  # the latest to come after the cache's expiry

    def run(self, conversation: list[ReplayRequest]) -> ReplayOutcome:
        policy, costs = self._policy, self.costs
        conversation = _as_under(policy, conversation)
        prefix_change = policy.prefix_change + policy.listing_change
        filtered = self._assumed.filtered * policy.filters
        restored = (not policy.as_it_was) - filtered
        weighted = 0.0
        prompted = None  # a request at a prompt that is left out, so the next takes its place
        for request in conversation:
            prefix = request.prefix + prefix_change
            growth = request.growth + restored * request.removed - filtered * request.avoidable
            for cut in request.cuts:
                growth += self._change_by(cut)
            if not request.ordinary:
                self._go_back(request)
            if self._undone:
                growth -= request.reread
            if request.ordinary:
                self._body += growth
                read = self._cached - request.lost
            else:
                if request.pause and policy.caching:
                    read = self._after_a_pause(conversation, policy.caching, prefix, growth)
                else:
                    self._expired = request if request.cold else self._expired
                    read = self._after_a_cache_change(request, prefix, growth)
                self._set_limits(request, prefix)
            if request.only_rereads and self._undone:
                prompted, self._cached = request if request.at_prompt else prompted, max(read, 0.0)
                costs.append(0.0)
                continue
            context = prefix + self._body
            self._cached = marked = context - request.plain
            if not 0 <= read <= marked:
                read = max(min(read, marked), 0.0)
            cost = request.read_price * read + request.write_price * (marked - read)
            if context >= self._first_limit and request is not conversation[0]:
                cost = self._compact_if_due(prompted or request, prefix, read, cost)
            prompted = None
            for tool in request.large_tools:
                cost += self._load(tool, request)
            cost = (cost + request.besides) * request.charged
            costs.append(cost)
            is_dearer = self._cached + request.plain > request.dearer_above
            weighted += cost * (request.dearer_weight if is_dearer else request.weight)
            self.contexts.append(self._cached)
        if conversation and policy.caching and policy.caching.stays_open:
            self._ping(conversation[-1], policy.caching, math.inf, is_busy=False)
        self._outcome.effective += sum(costs)
        self._outcome.weighted += weighted
        return self._outcome

    def _go_back(self, request: ReplayRequest) -> None:
        if request.replaces is not None:
            self._body, self._cached, self._base, self._undone = self._stood[request.replaces]
        self._stood[len(self.costs)] = self._body, self._cached, self._base, self._undone

    def _change_by(self, cut: Cut) -> float:
        """Against the real session, in tokens."""
        if self._policy.as_it_was:
            return 0.0
        is_made = cut.mechanism in self._policy.cutting
        if cut.repeats:
            is_made &= cut.repeats in self._in_view
            self._in_view.add(cut.repeats)
        return cut.tokens * (cut.was_made - is_made)

    def _after_a_pause(
        self, conversation: list[ReplayRequest], caching: Caching, prefix: float, growth: float
    ) -> float:
        """As `_after_a_cache_change`, where the policy decides whether the cache has lasted."""
        last, request = conversation[len(self.costs) - 1], conversation[len(self.costs)]
        sent = 0
        if request.after_work or not request.after_esc:
            sent = self._ping(last, caching, request.pause, is_busy=request.after_work)
        read = self._after_a_cache_change(request, prefix, growth)
        if request.compaction and not self._undone:
            return read
        if request.pause > (pings.lifetime(sent) if sent else last.lifetime):
            self._expired = request
            return read if request.cold else 0.0
        # A cache that was lost within its real lifetime is lost under any policy.
        is_kept = request.cold or (last.was_pinged and request.read > request.prefix)
        return self._cached if is_kept and not request.is_switch else read

    def _ping(self, last: ReplayRequest, caching: Caching, pause: float, *, is_busy: bool) -> int:
        """Charge the pings in the pause after a request, and return their number."""
        if not caching.keeps_warm or last.lifetime != SHORT_TTL or last.is_slow:
            return 0
        most = pings.most(self._cached, is_busy=is_busy, while_away=caching.while_away)
        if not (sent := pings.sent_in(pause, most)):
            return 0
        # The first one writes the response, which the next request then reads, unless that is
        # only calls that wait for their results.
        written = 0 if is_busy and not last.has_text else last.output
        self._cached += written
        cost = last.cost_of(read=sent * self._cached - written, written=written, output=sent)
        weight = last.dearer_weight if self._cached > last.dearer_above else last.weight
        self._outcome.effective += cost * last.charged
        self._outcome.weighted += cost * last.charged * weight
        self._outcome.pings += sent * last.charged
        return sent

    def _after_a_cache_change(self, request: ReplayRequest, prefix: float, growth: float) -> float:
        """Bring the context to this request's, and return how much of it the cache has."""
        policy = self._policy
        read = request.read + (0.0 if self.costs else policy.first_read_change)
        change = policy.prefix_change + policy.listing_change * (read >= request.prefix)
        of_prefix = max(min(read, request.prefix) + change, 0.0) if read > 0 else 0.0
        as_read = of_prefix + max(read - request.prefix, 0.0)
        if request.compaction:
            # The user would have typed /compact here too, unless there was little to compact.
            is_little = timing.is_setback(self._body, request.body)
            asked = request.compaction == MANUAL and not is_little
            self._undone = not (policy.as_it_was or asked)
            if self._undone:
                self._body += request.unsent and request.unsent + request.removed
                return of_prefix if request.cold else self._cached
            self._count(request, folded=request.folded)
            added = 0 if policy.as_it_was else policy.keeps_words - request.has_words
            self._body = max(request.body + added * request.said, 0.0)
            self._base = prefix + self._body
            return as_read
        self._body = max(self._body + growth, min(request.body, self._body, self._assumed.restart))
        # A request that lost its cache in the real session loses it under any policy.
        if not self._cached or (request.lost > 0 and request.read <= request.prefix):
            return as_read
        return max(self._cached - request.lost, of_prefix)

    def _set_limits(self, request: ReplayRequest, prefix: float) -> None:
        base = round(self._base or prefix)
        self._sizes = timing.thresholds(self._profile, base, request.model, self._setbacks)
        policy = self._policy
        point = policy.by_model.get(request.model_name, policy.host_compacts_at)
        self._host_limit = point or math.inf
        self._first_limit = min((*(self._sizes or ()), self._host_limit))

    def _compact_if_due(
        self, request: ReplayRequest, prefix: float, read: float, cost: float
    ) -> float:
        """The cost of sending the context, which is `cost` if nothing is compacted."""
        assumed, context = self._assumed, prefix + self._body
        cold = request is self._expired
        why = timing.reason(self._sizes, context, at_prompt=request.at_prompt, cold=cold)
        if why in (timing.PROMPT, timing.COLD_CACHE):
            # No request sends the old context, and the cache keeps the prefix at most.
            self._count(request, folded=True)
            self.folded.append(len(self.contexts))
            after = min(prefix + assumed.digest + request.said + request.tail, context)
            return self._restart(request, prefix, after, min(read, prefix))
        if why or context >= self._host_limit:
            # The summary's own request sends the context that this one would have.
            self._count(request, folded=False)
            after = prefix + assumed.restart + request.said * self._policy.keeps_words
            read = max(prefix + assumed.restart - assumed.rewritten, 0)
            cost += request.cost_of(output=assumed.summary)
            if self._policy.keeps_last_step and not cold:
                # `cost` has this step's write already, and the last one as a read.
                earlier, last = self.contexts[-2:][0], self.contexts[-1]
                price, step = request.read_price, max(context - last, 0.0)
                sent = summary_input(last, max(last - earlier, 0.0), price, request.weights.input)
                cost += sent - price * (last + step)
                after, read = after + step, read + step
            return cost + self._restart(request, prefix, after, read)
        return cost

    def _restart(self, request: ReplayRequest, prefix: float, after: float, read: float) -> float:
        """Go on from a context of `after`. Returns the cost of sending it, and of the rereading."""
        assumed, before = self._assumed, prefix + self._body
        self._base = self._cached = after + assumed.reread
        self._setbacks = self._setbacks + 1 if timing.is_setback(before, self._base) else 0
        self._body = self._base - prefix
        self._set_limits(request, prefix)
        return request.cost_of(
            read=read + assumed.requests * (after + assumed.reread / 2),
            written=self._base - read,
            output=assumed.requests * _REREADING_OUTPUT_TOKENS,
        )

    def _load(self, tool: str, request: ReplayRequest) -> float:
        """A deferred tool's first use takes a ToolSearch, whose answer is then carried."""
        if not (tokens := self._unloaded.pop(tool, 0.0)):
            return 0.0
        self._body += tokens
        return request.cost_of(read=self._cached, output=deferral.SEARCH_OUTPUT_TOKENS)

    def _count(self, request: ReplayRequest, *, folded: bool) -> None:
        self._in_view.clear()
        self._outcome.compactions += request.charged
        self._outcome.folds += request.charged and folded
        self._outcome.mid_turn += request.charged and not request.at_prompt


def _as_under(policy: Policy, conversation: list[ReplayRequest]) -> list[ReplayRequest]:
    if policy.cheap_reads:
        conversation = replay_requests.with_cheap_reads(conversation)
    if policy.halves_thinking:
        conversation = replay_requests.with_half_the_thinking(conversation)
    if policy.caching:
        conversation = replay_requests.with_lifetime(conversation, policy.caching.lifetime)
    return conversation
