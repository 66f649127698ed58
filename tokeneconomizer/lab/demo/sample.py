"""Sample sessions with real sessions' sizes, replayed with and without the plugin."""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tokeneconomizer.claude import tools, window
from tokeneconomizer.cost import forecast, replay_requests
from tokeneconomizer.cost.forecast_inputs import ForecastInputs
from tokeneconomizer.cost.replay import LIKELY, Assumptions, Replay, scenarios
from tokeneconomizer.cost.requests import BilledRequest
from tokeneconomizer.cost.summary import Summary
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import PREFIX, Item, Trace, Turn
from tokeneconomizer.governor.profiles import BALANCED
from tokeneconomizer.lab.session import billing, script
from tokeneconomizer.ledger.habits import Habits
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.settings.sections import ColdCache, Weights

PROFILE = BALANCED.name


class SampleArm(NamedTuple):
    effective: float
    contexts: list[float]

    @property
    def compactions(self) -> list[int]:
        """The places at which the context fell."""
        return [at for at, (a, b) in enumerate(pairwise(self.contexts), 1) if b < a]


class SampleSession(NamedTuple):
    label: str
    without: SampleArm
    with_plugin: SampleArm
    shares: dict[str, float]  # of the cost that is avoided, by the replay's scenario


class _NewUser(ForecastInputs):
    """No history, and nothing of this machine's settings."""

    def __init__(self) -> None:
        self.filters, self.habits = False, Habits()
        self.scenarios = scenarios(Assumptions())

    def window(self, summary: Summary) -> window.Window:
        return window.in_force([], {}, summary.model)

    def can_defer(self, tool: str) -> bool:
        return True


def replayed(scenario: script.SessionShape) -> SampleSession:
    tally, inputs = Tally(Weights(), ColdCache()), _NewUser()
    drawn = script.draw(scenario, 0, Path("/project"))
    conversation = _replay_requests(drawn, tally)
    schemas = {tool: size / script.BYTES_PER_TOKEN for tool, size in tools.LARGE.items()}
    about = Summary("", "", model=script.MODEL, schema_tokens=schemas)
    policies = forecast.policies(about, inputs, conversation[0].read_weight)

    def arm(policy: str, assumed: Assumptions) -> SampleArm:
        replay = Replay(policies[policy], assumed)
        return SampleArm(replay.run(conversation).effective, replay.contexts)

    arms = {
        name: (arm(forecast.BASELINE, assumed), arm(PROFILE, assumed))
        for name, assumed in inputs.scenarios.items()
    }
    shares = {name: 1 - ours.effective / plain.effective for name, (plain, ours) in arms.items()}
    return SampleSession(scenario.label, *arms[LIKELY], shares)


def _replay_requests(drawn: script.Script, tally: Tally) -> list[replay_requests.ReplayRequest]:
    """As it would be billed if nothing were compacted, and the cache never expired."""
    trace, requests, cached = (
        Trace(prefixes=[[Item((PREFIX, "", ""), script.PREFIX_TOKENS)]]),
        [],
        0,
    )
    for step, context in zip(drawn.steps, drawn.contexts, strict=True):
        output = round(billing.size(step.reply) / script.BYTES_PER_TOKEN)
        used = Tokens(cache_read=cached, cache_write_5m=context - cached, output=output)
        requests.append(BilledRequest(0, script.MODEL, used, in_period=True))
        trace.turns.append(
            Turn("", "", 0, 0, script.MODEL, (), context, at_prompt=bool(step.prompt))
        )
        cached = context
    return replay_requests.of(trace, requests, tally, {})
