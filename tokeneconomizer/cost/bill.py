"""One period's bill: the ledger's requests, laid beside the transcripts' traces."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple
from zlib import crc32

import orjson

from tokeneconomizer import settings
from tokeneconomizer.claude import models
from tokeneconomizer.claude.transcript.prefix import Piece
from tokeneconomizer.cost import agents, forecast, replay, replay_requests, shares
from tokeneconomizer.cost.agents import AgentCosts
from tokeneconomizer.cost.forecast import BASELINE
from tokeneconomizer.cost.forecast_inputs import ForecastInputs
from tokeneconomizer.cost.history import History
from tokeneconomizer.cost.past_changes import PastChanges
from tokeneconomizer.cost.past_changes import of as past_changes
from tokeneconomizer.cost.pricing import Pricing
from tokeneconomizer.cost.replay import LIKELY
from tokeneconomizer.cost.requests import BilledRequest, Requests
from tokeneconomizer.cost.shares import OwnShare, Share
from tokeneconomizer.cost.summary import Summary
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import AUTO, OUTPUT, OVERHEAD, PREFIX, SUBAGENTS, Trace
from tokeneconomizer.ledger import habits, parallel, receipts, sums, traces, weights
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.schema import UNLISTED
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.ledger.weights import effective
from tokeneconomizer.settings.sections import ColdCache, Weights

DEFAULT_TOP = 5
_AT_ONCE = 25  # groups of transcripts, which bounds memory
_WORK_PER_BYTE = 25  # of a packed trace, against that of a transcript


class _Task(NamedTuple):
    path: str
    summary: Summary
    policies: Mapping[str, replay.Policy]
    removed: Mapping[str, int]  # by call, the bytes that the plugin took out
    past: PastChanges
    is_baseline: bool
    stamp: str


_Work = list[tuple[_Task, bytes]]  # each with its packed trace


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
            (each for _, each in history.summaries()),
            habits.pauses(ledger, ""),
            receipts.of_windows(ledger),
        )
        self._scenarios = {
            s: a for s, a in self.inputs.scenarios.items() if with_range or s == LIKELY
        }
        self._whole = whole = Share(Tally(self._weights, self._cold_cache), top)
        self.tally, self.outputs, self.forecast = whole.tally, whole.outputs, whole.forecast
        self.weighted = whole.weighted
        chosen = selection.of_sessions, selection.in_folders, self._scenarios, top
        self._common_stamp = _checksum((chosen, vars(self._weights), vars(self._cold_cache)))
        self.last_used: dict[str, tuple[float, str]] = {}  # by the main agent's model: when, effort
        self._agent_calls: Counter[str] = Counter()  # by session
        self._types: dict[tuple[str, str], str] = {}  # of the subagents, by session and agent
        self.agent_types: defaultdict[str, AgentCosts] = defaultdict(AgentCosts)
        self.odd_rows: Counter[str] = Counter()
        self.windows_chosen_by: set[str] = set()
        self.windows: Counter[tuple[str, int | None]] = Counter()  # sessions, by source and point
        self.assumed_offers = 0  # sessions whose host did not record its tools
        self.latest: Summary | None = None  # of the main agent
        self._compactions: dict[float, str] = {}
        self._auto_summaries: list[BilledRequest] = []
        self._as_baseline: set[str] = set()  # sessions whose own summaries stand in a forecast
        self._uncounted: Counter[str] = Counter()  # output tokens, by session
        with ledger.snapshot():  # the total and its parts from one moment, while hooks write
            self._requests = Requests(ledger, selection)
            self._with_plugin = sums.with_plugin(ledger)
            self._in_ledger = dict(sums.usage(ledger, sums.Selection(all_sessions=True), "session"))
            tasks = (self._task(path, summary) for path, summary in history.summaries())
            groups = shares.groups(tasks, attrgetter("path"))
            while (some := [*islice(groups, _AT_ONCE)]) and not history.out_of_time():
                self._take(some)
            self._take_unclaimed()
            by_model, own = sums.by_model(ledger, selection)
            by_tariff, seen = sums.usage(ledger, selection, *sums.TARIFF), sums.agents_seen(ledger)
        history.keep_shares()
        self.used = sum(by_model.values(), Tokens())
        self.weighted[OVERHEAD, "", ""] = overhead = effective({}, self._weights, own.tokens)
        self.tally.book((OVERHEAD, "", ""), overhead)
        self.total = round(effective(by_model, self._weights, own.tokens), 2)
        self.weighted_total = overhead + weights.weighted(dict(by_tariff), self._weights)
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
        if not (sent := self._whole.bytes_sent[piece]):
            return 0.0
        return self.tally.tokens[account] * size * self.tally.counts[account] / sent

    def _task(self, path: str, summary: Summary) -> _Task:
        own = self.tally.weights_of(summary.model)
        read_weight = own.cache_read / (own.input or 1)
        past, removed = PastChanges(), {}
        if summary.session in self._with_plugin:
            records = receipts.changes(self._ledger, summary.session, summary.agent)
            past = past_changes(summary, records)
            removed = sums.removed_bytes(self._ledger, summary.session)
        policies = forecast.policies(summary, self.inputs, read_weight, past)
        if len(self._scenarios) > 1:
            policies |= forecast.comparisons(summary, self.inputs, past, policies)
        is_baseline = not removed and forecast.ran_as_baseline(summary, self.inputs, past)
        if is_baseline and not summary.agent:
            self._as_baseline.update(summary.sessions)
        inputs = ascii(path), self.history.stamp(path), len(removed), past, is_baseline
        stamp = self._stamp(summary, policies, inputs)
        return _Task(path, summary, policies, removed, past, is_baseline, stamp)

    def _take(self, groups: list[list[_Task]]) -> None:
        history, requests = self.history, self._requests
        keys = [(group[-1].path, _checksum([task.stamp for task in group])) for group in groups]
        packed = {key: history.share(*key) for key in keys}
        new = {k: self._traced(g) for k, g in zip(keys, groups, strict=True) if not packed[k]}
        requests.load(s for work in new.values() for t, _ in work for s in t.summary.sessions)
        worked_out = parallel.in_order(self._work_out, [*new.values()], _size_of)
        for key, data in zip(new, worked_out, strict=True):
            history.note_share(*key, data, with_range=len(self._scenarios) > 1)
            packed[key] = data
        for key, group in zip(keys, groups, strict=True):
            share: Share = traces.unpack(packed[key] or b"")
            if not requests.claim_all(share.claimed):  # another file has some of them
                share = traces.unpack(self._work_out(self._traced(group)))
                requests.claim_all(share.claimed)
            self._whole.add(share)
            for task in group:
                if own := share.by_path.get(task.path):
                    self._add(task.summary, own)

    def _traced(self, group: list[_Task]) -> _Work:
        return [(task, trace) for task in group if (trace := self.history.trace(task.path))]

    def _add(self, summary: Summary, share: OwnShare) -> None:
        self._agent_calls[summary.session] += share.agent_calls
        self.tally.used.update(summary.used)
        if share.agent:
            self.agent_types[summary.agent_type].add(share.agent)
            self._types[summary.session, summary.agent] = summary.agent_type
        self.odd_rows += summary.odd_rows
        self._uncounted[summary.session] += round(summary.uncounted_output) * (not summary.agent)
        self._compactions.update(summary.compactions)
        if share.is_replayed:
            self.latest = max(self.latest or summary, summary, key=lambda each: each.ended)
            used = summary.ended, summary.effort
            self.last_used[summary.model] = max(self.last_used.get(summary.model, used), used)
            window = self.inputs.window(summary)
            self.windows[window.source, window.compacts_at] += 1
            self.windows_chosen_by |= {window.chosen_by} - {""}
            self.assumed_offers += not summary.schemas

    def _stamp(self, summary: Summary, policies: Mapping[str, replay.Policy], own: object) -> str:
        since, until = self._selection.since or 0, self._selection.until or math.inf
        inputs = (
            (since <= summary.began and summary.ended < until) or (since, until),
            [self._in_ledger.get((session,)) for session in summary.sessions],
            *(own, policies, self._common_stamp),
        )
        return _checksum(inputs)

    def _work_out(self, work: _Work) -> bytes:
        """The share of these transcripts, packed. It may run in another process."""
        share, taken = Share(self.tally.blank(), self._top), set[int]()
        for task, packed in work:
            trace = traces.unpack(packed)
            self._book(task, trace, self._requests.match(trace, taken), share)
        share.claimed = sorted(taken - {0})
        return traces.pack(share)

    def _book(self, task: _Task, trace: Trace, matched: list[BilledRequest], share: Share) -> None:
        path, summary, policies, removed, past, is_baseline, _ = task
        own = Share(tally := self.tally.blank(), self._top)
        pricing = Pricing(trace, matched, tally)
        pricing.book()
        own.weighted.update(pricing.weighted())
        agent = agents.of(trace, matched, tally) if summary.agent else None
        own.outputs.take(pricing, summary.session, removed)
        conversation = replay_requests.of(trace, matched, tally, removed, past)
        own.forecast.take(
            conversation, policies, self._scenarios, main=not summary.agent, is_baseline=is_baseline
        )
        agent_calls = 0
        for turn, request in zip(trace.turns, matched, strict=True):
            agent_calls += turn.agents * request.in_period
            if turn.context and request.context and request.in_period:
                own.forecast.billed += (cost := tally.cost(request))
                own.forecast.billed_weighted += cost * request.weight
        for piece, size in summary.offered.items():
            own.bytes_sent[piece] = size * tally.counts.get((PREFIX, *piece), 0)
        share.add(own)
        share.by_path[path] = OwnShare(bool(own.forecast.counts), agent, agent_calls)

    def _take_unclaimed(self) -> None:
        by_weight: defaultdict[float, Tally] = defaultdict(self.tally.blank)
        for tariff, used in self._requests.unclaimed_in_agents():
            model, tally = tariff[0], by_weight[models.weight(*tariff)]
            cost = effective({model: used}, self._weights)
            tally.book((SUBAGENTS, "model", model), cost, used.requests)
        for request in self._requests.unclaimed():
            tally, is_unlisted = by_weight[request.weight], request.source == UNLISTED
            if is_unlisted:
                self._take_uncounted(request, tally)
            compaction = self._compactions.get(request.time) if is_unlisted else None
            tally.book_unread(request, summarises=compaction is not None)
            if compaction == AUTO and not (request.agent or request.session in self._as_baseline):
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


def _checksum(inputs: object) -> str:
    """Through JSON, since the `repr` of a named tuple is slow."""

    def plain(value: Any) -> object:
        return [*value] if isinstance(value, tuple) else vars(value)

    return f"{crc32(orjson.dumps(inputs, plain)):08x}"


def _size_of(work: _Work) -> int:
    return sum(len(trace) for _, trace in work) * _WORK_PER_BYTE
