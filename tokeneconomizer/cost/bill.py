"""One period's bill: the ledger's requests, laid beside the transcripts' traces."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple
from zlib import crc32

from tokeneconomizer import settings
from tokeneconomizer.claude import models
from tokeneconomizer.claude.transcript.prefix import Piece
from tokeneconomizer.cost import agents, forecast, replay, replay_requests
from tokeneconomizer.cost.agents import AgentCosts
from tokeneconomizer.cost.forecast import BASELINE, Forecast
from tokeneconomizer.cost.forecast_inputs import ForecastInputs
from tokeneconomizer.cost.history import History
from tokeneconomizer.cost.outputs import Outputs
from tokeneconomizer.cost.past_changes import PastChanges
from tokeneconomizer.cost.past_changes import of as past_changes
from tokeneconomizer.cost.pricing import Pricing
from tokeneconomizer.cost.replay import LIKELY
from tokeneconomizer.cost.requests import BilledRequest, Requests
from tokeneconomizer.cost.summary import Summary
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import AUTO, OUTPUT, OVERHEAD, PREFIX, Account
from tokeneconomizer.ledger import habits, parallel, receipts, sums, traces
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.schema import UNLISTED
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.ledger.weights import effective
from tokeneconomizer.settings.sections import ColdCache, Weights

DEFAULT_TOP = 5
_AT_ONCE = 200  # transcripts, which bounds memory
_WORK_PER_BYTE = 25  # of a packed trace, against that of a transcript


@dataclass
class Share:
    """One transcript's part in a bill. The index keeps it until one of its inputs changes."""

    claimed: list[int]  # the numbers of the ledger's requests
    tally: Tally
    outputs: Outputs
    forecast: Forecast
    agent: AgentCosts | None = None  # where it is a subagent's
    weighted: dict[Account, float] = field(default_factory=dict)
    agent_calls: int = 0


class _Task(NamedTuple):
    path: str
    summary: Summary
    policies: Mapping[str, replay.Policy]
    removed: Mapping[str, int]  # by call, the bytes that the plugin took out
    past: PastChanges
    stamp: str


class Bill:
    """`tally` has every part but the remainder. Only `with_range` is each scenario replayed.

    A weighted figure has each effective token times its request's weight, as models.weight has it.
    """

    def __init__(
        self,
        ledger: Index,
        selection: sums.Selection,
        history: History,
        *,
        top: int = DEFAULT_TOP,
        with_range: bool = False,
    ) -> None:
        self._ledger, self._selection, self.history, self._top = ledger, selection, history, top
        self._weights, self._cold_cache = settings.get(Weights), settings.get(ColdCache)
        self.inputs = ForecastInputs(
            (each for _, each in history.summaries()), habits.pauses(ledger, "")
        )
        self._scenarios = {
            s: a for s, a in self.inputs.scenarios.items() if with_range or s == LIKELY
        }
        self.tally, self.outputs = Tally(self._weights, self._cold_cache), Outputs(top)
        self.forecast = Forecast()
        self.weighted: defaultdict[Account, float] = defaultdict(float)
        self.last_used: dict[str, tuple[float, str]] = {}  # by the main agent's model: when, effort
        self._agent_calls: Counter[str] = Counter()  # by session
        self._types: dict[tuple[str, str], str] = {}  # of the subagents, by session and agent
        self.agent_types: defaultdict[str, AgentCosts] = defaultdict(AgentCosts)
        self.odd_rows: Counter[str] = Counter()
        self.windows_chosen_by: set[str] = set()
        self.assumed_offers = 0  # sessions whose host did not record its tools
        self.latest: Summary | None = None  # of the main agent
        self._compactions: dict[float, str] = {}
        self._auto_summaries: list[BilledRequest] = []
        self._bytes_sent: Counter[Piece] = Counter()  # in all the main agent's requests
        self._uncounted: Counter[str] = Counter()  # output tokens, by session
        with ledger.snapshot():  # the total and its parts from one moment, while hooks write
            self._requests = Requests(ledger, selection)
            self._in_ledger = dict(sums.usage(ledger, sums.Selection(all_sessions=True), "session"))
            tasks = (self._task(path, summary) for path, summary in history.summaries())
            while (some := [*islice(tasks, _AT_ONCE)]) and not history.out_of_time():
                self._take(some)
            self._take_unclaimed()
            by_model, own = sums.by_model(ledger, selection)
            by_tariff, seen = sums.usage(ledger, selection, *sums.TARIFF), sums.agents_seen(ledger)
        history.keep_shares()
        self.used = sum(by_model.values(), Tokens())
        self.weighted[OVERHEAD, "", ""] = overhead = effective({}, self._weights, own.tokens)
        self.tally.book((OVERHEAD, "", ""), overhead)
        self.total = round(effective(by_model, self._weights, own.tokens), 2)
        self.weighted_total = overhead + sum(
            effective({key[0]: used}, self._weights) * models.weight(*key)
            for key, used in by_tariff
        )
        # Calls of Agent whose subagents' requests are on no record.
        self.unseen_agents = (self._agent_calls - Counter(seen)).total()

    @property
    def replayed(self) -> float:
        """The bill as a replay with no policy gives it."""
        return self.total - self.forecast.billed + self.forecast.as_it_was.effective

    def under(self, policy: str) -> float:
        """The whole bill under a profile, or BASELINE. A replay makes its own compactions."""
        replaced = self.forecast.billed + sum(map(self.tally.cost, self._auto_summaries))
        return self.total - replaced + self.forecast.outcomes[policy, LIKELY].effective

    @property
    def weighted_baseline(self) -> float:
        summaries = sum(self.tally.cost(each) * each.weight for each in self._auto_summaries)
        replaced = self.forecast.billed_weighted + summaries
        return self.weighted_total - replaced + self.forecast.outcomes[BASELINE, LIKELY].weighted

    def cost_at(self, piece: Piece, size: int) -> float:
        """What a piece of the prefix would have cost with so many bytes in each request."""
        account = (PREFIX, *piece)
        if not (sent := self._bytes_sent[piece]):
            return 0.0
        return self.tally.tokens[account] * size * self.tally.counts[account] / sent

    def _task(self, path: str, summary: Summary) -> _Task:
        weights = self.tally.weights_of(summary.model)
        read_weight = weights.cache_read / (weights.input or 1)
        past = past_changes(summary, receipts.changes(self._ledger, summary.session, summary.agent))
        policies = forecast.policies(summary, self.inputs, read_weight, past)
        if len(self._scenarios) > 1:
            policies |= forecast.comparisons(summary, self.inputs, past, policies)
        removed = sums.removed_bytes(self._ledger, summary.session)
        stamp = self._stamp(summary, policies, (len(removed), past))
        return _Task(path, summary, policies, removed, past, stamp)

    def _take(self, tasks: list[_Task]) -> None:
        history, requests = self.history, self._requests
        packed = {task.path: history.share(task.path, task.stamp) for task in tasks}
        new = [(t, trace) for t in tasks if not packed[t.path] and (trace := history.trace(t.path))]
        requests.load(session for task, _ in new for session in task.summary.sessions)
        worked_out = parallel.in_order(self._work_out, new, lambda n: len(n[1]) * _WORK_PER_BYTE)
        for (task, _), data in zip(new, worked_out, strict=True):
            history.note_share(task.path, task.stamp, data)
            packed[task.path] = data
        for task in tasks:
            share: Share | None = traces.unpack(found) if (found := packed[task.path]) else None
            if share and not requests.claim_all(share.claimed):  # another file has some of them
                trace = history.trace(task.path)
                share = traces.unpack(self._work_out((task, trace))) if trace else None
                requests.claim_all(share.claimed if share else [])
            if share:
                self._add(task.summary, share)

    def _add(self, summary: Summary, share: Share) -> None:
        self.tally.add(share.tally)
        for account, weighted in share.weighted.items():
            self.weighted[account] += weighted
        self._agent_calls[summary.session] += share.agent_calls
        self.tally.used.update(summary.used)
        self.outputs.add(share.outputs)
        self.forecast.add(share.forecast)
        for piece, size in summary.offered.items():
            self._bytes_sent[piece] += size * share.tally.counts.get((PREFIX, *piece), 0)
        if share.agent:
            self.agent_types[summary.agent_type].add(share.agent)
            self._types[summary.session, summary.agent] = summary.agent_type
        self.odd_rows += summary.odd_rows
        self._uncounted[summary.session] += round(summary.uncounted_output) * (not summary.agent)
        self._compactions.update(summary.compactions)
        if share.forecast.counts:
            self.latest = max(self.latest or summary, summary, key=lambda each: each.ended)
            used = summary.ended, summary.effort
            self.last_used[summary.model] = max(self.last_used.get(summary.model, used), used)
            self.windows_chosen_by |= {self.inputs.window(summary).chosen_by} - {""}
            self.assumed_offers += not summary.schemas

    def _stamp(self, summary: Summary, policies: Mapping[str, replay.Policy], past: object) -> str:
        since, until = self._selection.since or 0, self._selection.until or math.inf
        inputs = (
            (since <= summary.began and summary.ended < until) or (since, until),
            (self._selection.of_sessions, self._selection.in_folders),
            [self._in_ledger.get((session,)) for session in summary.sessions],
            *(past, policies, self._scenarios, self._top),
            *(vars(self._weights), vars(self._cold_cache)),
        )
        return f"{crc32(ascii(inputs).encode()):08x}"

    def _work_out(self, work: tuple[_Task, bytes]) -> bytes:
        """A packed trace's share, packed. It may run in another process."""
        (_, summary, policies, removed, past, _), trace = work[0], traces.unpack(work[1])
        matched, tally = self._requests.match(trace), Tally(self._weights, self._cold_cache)
        claimed = [request.number for request in matched if request.number]
        share = Share(claimed, tally, Outputs(self._top), Forecast())
        pricing = Pricing(trace, matched, tally)
        pricing.book()
        share.weighted = pricing.weighted()
        share.agent = agents.of(trace, matched, tally) if summary.agent else None
        share.outputs.take(pricing, summary.session, removed)
        conversation = replay_requests.of(trace, matched, tally, removed, past)
        share.forecast.take(conversation, policies, self._scenarios, main=not summary.agent)
        for turn, request in zip(trace.turns, matched, strict=True):
            share.agent_calls += turn.agents * request.in_period
            if turn.context and request.context and request.in_period:
                share.forecast.billed += (cost := tally.cost(request))
                share.forecast.billed_weighted += cost * request.weight
        return traces.pack(share)

    def _take_unclaimed(self) -> None:
        by_weight: defaultdict[float, Tally] = defaultdict(self.tally.blank)
        for request in self._requests.unclaimed():
            tally, is_unlisted = by_weight[request.weight], request.source == UNLISTED
            if is_unlisted:
                self._take_uncounted(request, tally)
            compaction = self._compactions.get(request.time) if is_unlisted else None
            tally.book_unread(request, summarises=compaction is not None)
            if compaction == AUTO and not request.agent:
                self._auto_summaries.append(request)
        for weight, tally in by_weight.items():
            self.tally.add(tally)
            for account, tokens in tally.tokens.items():
                self.weighted[account] += tokens * weight

    def _take_uncounted(self, request: BilledRequest, tally: Tally) -> None:
        """The host's totals make up for placeholder counts of the output."""
        if request.agent:
            if (kind := self._types.get((request.session, request.agent))) is not None:
                self.agent_types[kind].output += tally.cost(request)
        elif written := min(request.tokens.output, self._uncounted[request.session]):
            self._uncounted[request.session] -= written
            request.tokens.output -= written
            tally.book((OUTPUT, "model", request.model), written * self._weights.output, 0)
