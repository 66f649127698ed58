"""What conversations would have cost with no plugin, and under each profile."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from tokeneconomizer.claude import models, tools
from tokeneconomizer.cost.forecast_inputs import ForecastInputs
from tokeneconomizer.cost.replay import LIKELY, Assumptions, Caching, Policy, Replay, ReplayOutcome
from tokeneconomizer.cost.replay_requests import ReplayRequest
from tokeneconomizer.cost.summary import Summary
from tokeneconomizer.governor import briefing, deferral
from tokeneconomizer.governor.profiles import PROFILES, Profile

BASELINE = "baseline"


def policies(summary: Summary, inputs: ForecastInputs, read_weight: float) -> dict[str, Policy]:
    """For one conversation: BASELINE, and each profile."""
    schemas = summary.schema_tokens | summary.deferred_by_plugin
    offered = {tool: tokens for tool, tokens in schemas.items() if inputs.can_defer(tool)}
    recall = tools.RECALL_BYTES / models.named(summary.model).bytes_per_token
    restored = sum(summary.deferred_by_plugin.values()) - recall * summary.has_recall
    compacts_at = inputs.window(summary).compacts_at
    baseline = Policy(
        as_it_was=False, host_compacts_at=compacts_at, prefix_change=restored, caching=Caching()
    )

    def under(profile: Profile) -> Policy:
        acting, is_main = inputs.acting(profile.name, summary.model), not summary.agent
        chosen = deferral.choose(profile, offered, inputs.habits, read_weight)
        deferred = {tool: offered[tool] for tool in chosen if "deferral" in acting}
        added = recall if acting & {"compaction", "carry_over"} else 0
        added += briefing.BRIEF_TOKENS if is_main and "brief" in acting else 0
        return baseline._replace(
            governor=profile if is_main and "compaction" in acting else None,
            keeps_words=is_main and "carry_over" in acting,
            filters="compression" in acting,
            prefix_change=restored + added - sum(deferred.values()),
            deferred=deferred,
            caching=Caching(
                lifetime=inputs.lifetime() if is_main and "lifetime" in acting else 0,
                keeps_warm="keep_warm" in acting,
                while_away=inputs.while_away(summary.model) if is_main else 0,
                stays_open=summary.stays_open,
            ),
        )

    return {BASELINE: baseline} | {name: under(inputs.profile(name)) for name in PROFILES}


class Forecast:
    """The replays of any number of conversations. Compactions are the main agent's."""

    def __init__(self) -> None:
        self.outcomes: defaultdict[tuple[str, str], ReplayOutcome] = defaultdict(ReplayOutcome)
        self.as_it_was = ReplayOutcome()
        self.billed = 0.0  # what the ledger has for the requests that were replayed
        self.counts: Counter[str] = Counter()  # of the main agent's "sessions" and "requests"

    def take(
        self,
        requests: list[ReplayRequest],
        policies: Mapping[str, Policy],
        scenarios: Mapping[str, Assumptions],
        *,
        main: bool,
    ) -> None:
        self.as_it_was.add(Replay(Policy(), Assumptions()).run(requests))
        pinged = sum(request.pings_cost for request in requests)  # a policy sends its own
        self.as_it_was.effective += pinged
        self.billed += pinged
        if main and (charged := sum(request.charged for request in requests)):
            self.counts.update(sessions=1, requests=charged)
        for name, policy in policies.items():
            for scenario, assumed in scenarios.items():
                outcome = Replay(policy, assumed).run(requests)
                self.outcomes[name, scenario].add(
                    outcome if main else ReplayOutcome(outcome.effective, pings=outcome.pings)
                )

    def add(self, other: "Forecast") -> None:
        for key, outcome in other.outcomes.items():
            self.outcomes[key].add(outcome)
        self.as_it_was.add(other.as_it_was)
        self.billed += other.billed
        self.counts += other.counts

    def avoided(self, profile: str, scenario: str = LIKELY) -> float:
        return (
            self.outcomes[BASELINE, scenario].effective - self.outcomes[profile, scenario].effective
        )
