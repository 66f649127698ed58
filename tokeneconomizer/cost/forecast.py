"""What conversations would have cost with no plugin, and under each profile."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace

from tokeneconomizer.claude import models, tools
from tokeneconomizer.claude.transcript.counts import LONG_TTL, SHORT_TTL
from tokeneconomizer.cost.forecast_inputs import ForecastInputs
from tokeneconomizer.cost.past_changes import PastChanges
from tokeneconomizer.cost.replay import LIKELY, Assumptions, Caching, Policy, Replay, ReplayOutcome
from tokeneconomizer.cost.replay_requests import ReplayRequest
from tokeneconomizer.cost.summary import Summary
from tokeneconomizer.cost.trace import LISTINGS, POINTER, THIN
from tokeneconomizer.cost.windows import INFERRED, REPORTED
from tokeneconomizer.governor import briefing
from tokeneconomizer.governor.profiles import LEAN, PROFILES, Profile

BASELINE = "baseline"
# The names of what `comparisons` adds. Each of the first three is also replayed with CHEAP reads.
HOUR_BASELINE, HOUR, FIVE_MINUTES, CHEAP = "no plugin, 1h", "1h", "5m", ", cheap reads"
SAME_THINKING, HALF_THINKING, EXPLORING = "same thinking", "half the thinking", "exploring"
_UNCHANGED = PastChanges()


def policies(
    summary: Summary, inputs: ForecastInputs, read_weight: float, past: PastChanges = _UNCHANGED
) -> dict[str, Policy]:
    """For one conversation: BASELINE, and each profile."""
    model, is_main = models.named(summary.model), not summary.agent
    was_deferred = {**summary.deferred_by_plugin, **past.deferred}
    schemas = summary.schema_tokens | was_deferred
    offered = {tool: tokens for tool, tokens in schemas.items() if inputs.can_defer(tool)}
    recall = tools.RECALL_BYTES / model.bytes_per_token
    restored = sum(was_deferred.values()) - recall * summary.has_recall
    window = inputs.window(summary)
    baseline = Policy(
        as_it_was=False,
        host_compacts_at=window.compacts_at,
        by_model=inputs.reported_points(summary) if window.source == REPORTED else {},
        prefix_change=restored,
        listing_change=past.listings,
        first_read_change=-past.held,
        caching=Caching(),
    )

    listing_cut = inputs.listing_cut(summary)

    def under(profile: Profile) -> Policy:
        acting = inputs.acting(profile.name, summary.model)
        folds = is_main and "compaction" in acting and not window.chosen_by
        chosen = inputs.deferred(profile, offered, read_weight)
        deferred = {tool: offered[tool] for tool in chosen if "deferral" in acting}
        if "agent_deferral" in acting and not (is_main or summary.is_fork):
            deferred |= {tool: offered[tool] for tool in tools.RARE_IN_AGENTS if tool in offered}
        added = recall if acting & {"compaction", "carry_over"} else 0
        added += briefing.BRIEF_TOKENS if is_main and "brief" in acting else 0
        cutting = (LISTINGS, POINTER, THIN) if model.edits_thin_reads else (LISTINGS, POINTER)
        return baseline._replace(
            governor=profile if folds else None,
            keeps_words=is_main and "carry_over" in acting,
            filters="compression" in acting,
            prefix_change=restored + added - sum(deferred.values()),
            listing_change=-listing_cut if LISTINGS in acting else past.listings,
            first_read_change=inputs.siblings_cache(summary) if "stagger" in acting else -past.held,
            deferred=deferred,
            cutting=tuple(name for name in cutting if name in acting),
            caching=Caching(
                lifetime=inputs.lifetime() if is_main and "lifetime" in acting else 0,
                keeps_warm="keep_warm" in acting,
                while_away=inputs.while_away(summary.model) if is_main else 0,
                stays_open=summary.stays_open,
            ),
        )

    return {BASELINE: baseline} | {name: under(inputs.profile(name)) for name in PROFILES}


def comparisons(
    summary: Summary, inputs: ForecastInputs, past: PastChanges, usual: Mapping[str, Policy]
) -> dict[str, Policy]:
    """The policies behind the figures that are no part of a profile's. `usual` are `policies`."""
    found: dict[str, Policy] = {}
    lean, acting = usual[LEAN.name], inputs.acting(LEAN.name, summary.model)
    if summary.agent:
        is_moved = "cheap_explore" in acting and inputs.could_be_cheaper(summary)
        return {EXPLORING: lean} if is_moved else {}
    if "low_effort" in acting and models.named(summary.model).lower_effort:
        found |= {SAME_THINKING: lean, HALF_THINKING: lean._replace(halves_thinking=True)}
    if (past.host_lifetime or summary.lifetime) == LONG_TTL and inputs.may_choose_lifetime():
        own = usual[inputs.current_profile()]
        lifetimes = {
            HOUR_BASELINE: usual[BASELINE],
            HOUR: own.with_lifetime(0),
            FIVE_MINUTES: own.with_lifetime(SHORT_TTL),
        }
        for name, policy in lifetimes.items():
            found |= {name: policy, name + CHEAP: policy._replace(cheap_reads=True)}
    return found


def ran_as_baseline(summary: Summary, inputs: ForecastInputs, past: PastChanges) -> bool:
    """Whether the host compacted it at the window of the baseline, and no plugin had a part."""
    has_marks = any(each.folded for each in summary.restarts) or summary.has_recall
    has_marks |= any(each.has_words for each in summary.auto_summaries)
    if has_marks or summary.deferred_by_plugin or past != _UNCHANGED or not summary.auto_summaries:
        return False
    return inputs.window(summary).source == INFERRED


class Forecast:
    """The replays of any number of conversations. Compactions are the main agent's."""

    def __init__(self) -> None:
        self.outcomes: defaultdict[tuple[str, str], ReplayOutcome] = defaultdict(ReplayOutcome)
        self.as_it_was = ReplayOutcome()
        self.billed = 0.0  # what the ledger has for the requests that were replayed
        self.billed_weighted = 0.0
        # Of the main agent's "sessions" and "requests", and of the sessions on an HOUR's cache.
        self.counts: Counter[str] = Counter()
        self.in_agents: defaultdict[str, float] = defaultdict(float)  # by policy, the likely cost

    def take(
        self,
        requests: list[ReplayRequest],
        policies: Mapping[str, Policy],
        scenarios: Mapping[str, Assumptions],
        *,
        main: bool,
        is_baseline: bool = False,
    ) -> None:
        """A conversation that `is_baseline` has its real cost as that, and the rest in proportion.

        A replay's compactions have assumed sizes, which is fair between policies but is no bill.
        """
        self.as_it_was.add(real := Replay(Policy(), Assumptions()).run(requests))
        scales = dict.fromkeys(scenarios, 1.0)
        for scenario, assumed in scenarios.items() if is_baseline else ():
            replayed = Replay(policies[BASELINE], assumed).run(requests).effective
            scales[scenario] = real.effective / replayed if replayed else 1.0
        pinged = sum(request.pings_cost for request in requests)  # a policy sends its own
        self.as_it_was.effective += pinged
        self.billed += pinged
        self.billed_weighted += sum(request.pings_cost * request.weight for request in requests)
        if main and (charged := sum(request.charged for request in requests)):
            self.counts.update({"sessions": 1, "requests": charged, HOUR: HOUR in policies})
        for name, policy in policies.items():
            for scenario in scenarios if name == BASELINE or name in PROFILES else (LIKELY,):
                outcome = Replay(policy, scenarios[scenario]).run(requests)
                outcome.effective *= scales[scenario]
                outcome.weighted *= scales[scenario]
                if not main:
                    outcome = replace(outcome, compactions=0, folds=0, mid_turn=0)
                    self.in_agents[name] += outcome.effective * (scenario == LIKELY)
                self.outcomes[name, scenario].add(outcome)

    def add(self, other: "Forecast") -> None:
        for key, outcome in other.outcomes.items():
            self.outcomes[key].add(outcome)
        for name, effective in other.in_agents.items():
            self.in_agents[name] += effective
        self.as_it_was.add(other.as_it_was)
        self.billed += other.billed
        self.billed_weighted += other.billed_weighted
        self.counts += other.counts

    def avoided(self, profile: str, scenario: str = LIKELY, against: str = BASELINE) -> float:
        outcomes = self.outcomes
        return outcomes[against, scenario].effective - outcomes[profile, scenario].effective

    def weighted(self, profile: str, against: str = BASELINE) -> float:
        """What is likely avoided, with each token times its request's weight."""
        return self.outcomes[against, LIKELY].weighted - self.outcomes[profile, LIKELY].weighted
