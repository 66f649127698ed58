"""The first part of `te demo`: sample sessions, replayed with and without the plugin."""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tokeneconomizer import mechanisms
from tokeneconomizer.base.text import plural
from tokeneconomizer.claude import tools, window
from tokeneconomizer.claude.transcript.conversation import Conversation
from tokeneconomizer.cost import forecast, replay_requests
from tokeneconomizer.cost.forecast_inputs import ForecastInputs
from tokeneconomizer.cost.replay import LIKELY, Assumptions, Replay, scenarios
from tokeneconomizer.cost.requests import BilledRequest
from tokeneconomizer.cost.summary import Summary
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import PREFIX, Item, Trace, Turn
from tokeneconomizer.cost.windows import ASSUMED, Known
from tokeneconomizer.governor.profiles import BALANCED, PROFILES, Profile
from tokeneconomizer.lab.session import billing, script
from tokeneconomizer.ledger import tokens, weights
from tokeneconomizer.ledger.habits import Habits
from tokeneconomizer.report.document import Levels, Paragraph, ReportDocument, Title
from tokeneconomizer.report.table import DataTable
from tokeneconomizer.settings.sections import ColdCache, Weights

PROFILE = BALANCED.name
_LONG, _SHORT = "400k", "short"


class SampleArm(NamedTuple):
    effective: float
    contexts: list[float]
    folds: list[int]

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
        self.habits, self._deferred = Habits(), {}
        self.scenarios = scenarios(Assumptions())

    def window(self, summary: Summary) -> Known:
        """As in the session benchmark, whose scripts these are."""
        return Known(ASSUMED, window.EXPERIMENT - window.MARGIN)

    def acting(self, profile: str, model: str) -> set[str]:
        return {each.name for each in mechanisms.GOVERNOR if profile in each.profiles}

    def profile(self, name: str) -> Profile:
        return PROFILES[name]

    def siblings_cache(self, summary: Summary) -> float:
        return 0.0

    def while_away(self, model: str) -> int:
        return 0  # the samples have no pause

    def lifetime(self) -> int:
        return 0

    def can_defer(self, tool: str) -> bool:
        return True


def replayed(scenario: script.SessionShape) -> SampleSession:
    tally, inputs = Tally(Weights(), ColdCache()), _NewUser()
    drawn = script.draw(scenario, 0, Path("/project"))
    conversation = _replay_requests(drawn, tally)
    schemas = {tool: size / script.BYTES_PER_TOKEN for tool, size in tools.LARGE.items()}
    about = Summary(Conversation(""), Trace())
    about.model, about.schema_tokens = script.MODEL, schemas
    policies = forecast.policies(about, inputs, conversation[0].read_price)

    def arm(policy: str, assumed: Assumptions) -> SampleArm:
        replay = Replay(policies[policy], assumed)
        return SampleArm(replay.run(conversation).effective, replay.contexts, replay.folded)

    arms = {
        name: (arm(forecast.BASELINE, assumed), arm(PROFILE, assumed))
        for name, assumed in inputs.scenarios.items()
    }
    shares = {name: 1 - ours.effective / plain.effective for name, (plain, ours) in arms.items()}
    return SampleSession(scenario.label, *arms[LIKELY], shares)


def _replay_requests(drawn: script.Script, tally: Tally) -> list[replay_requests.ReplayRequest]:
    """As it would be billed if nothing were compacted, and the cache never expired."""
    trace = Trace(prefixes=[[Item((PREFIX, "", ""), script.PREFIX_TOKENS)]])
    requests, cached = [], 0
    for step, context in zip(drawn.steps, drawn.contexts, strict=True):
        output = round(billing.size(step.reply) / script.BYTES_PER_TOKEN)
        used = tokens.Tokens(cache_read=cached, cache_write_5m=context - cached, output=output)
        requests.append(BilledRequest(0, script.MODEL, used, in_period=True))
        trace.turns.append(
            Turn("", "", 0, 0, script.MODEL, (), context, at_prompt=bool(step.prompt))
        )
        cached = context
    return replay_requests.of(trace, requests, tally, {})


def document() -> ReportDocument:
    samples = {name: replayed(each) for name, each in script.SCENARIOS.items()}
    shown, drawn = ReportDocument(), samples[_LONG]
    answer = _answer(drawn, samples[_SHORT])
    shown.add(Title("The governor: a replay of a sample session"), Paragraph(answer))
    top = max(drawn.without.contexts)
    for title, arm in (("Without the plugin", drawn.without), ("With it", drawn.with_plugin)):
        ends = "request 1", f"{len(arm.contexts):,}"
        summaries = [place for place in arm.compactions if place not in arm.folds]
        marks = {"summary": summaries, "fold": arm.folds, "recall": [at + 1 for at in arm.folds]}
        shown.add(Levels(f"{title}: the context in tokens", arm.contexts, ends, marks, top))
    table = DataTable(
        ["Sample session", "Requests", "No plugin", "Plugin", "Avoided", "Least", "Most"]
    )
    for each in sorted(samples.values(), key=lambda each: -each.without.effective):
        shares = each.shares[LIKELY], min(each.shares.values()), max(each.shares.values())
        costs = _figure(each.without), _figure(each.with_plugin)
        table.add(each.label, len(each.without.contexts), *costs, *(f"{n:.0%}" for n in shares))
    shown.add(table)
    formula = tokens.formula(weights.for_model(Weights(), script.MODEL))
    shown.notes(
        [
            "This is a replay, not a saving: it holds the model's behaviour fixed, and does not "
            "measure quality. It is net of digests, summaries and cache rewrites. After each fold "
            f"or summary, the model is taken to recall or read again {Assumptions().reread:,} "
            f"tokens, in {Assumptions().requests} requests.",
            f"The samples are made up, with the sizes of {script.SIZES['sessions']:,} public "
            "sessions, most of which are short. te tune replays your own.",
            f"The profile is {PROFILE}, the model {script.MODEL}, and its window "
            f"{window.EXPERIMENT:,} tokens. "
            f"Effective tokens = {formula}.",
        ]
    )
    return shown


def _answer(long: SampleSession, short: SampleSession) -> str:
    folds = plural(len(long.with_plugin.folds), "time")
    return (
        f"A long session of {plural(len(long.without.contexts), 'request')} costs "
        f"{_figure(long.without)} effective tokens without the plugin, and "
        f"{_figure(long.with_plugin)} with it: {_change(long)}. A short one costs "
        f"{_change(short)}. Every request sends the whole context again, so the governor defers "
        f"rarely used tools, and folds the long session {folds}. A fold "
        "takes no request and keeps your words, and the model can recall what it leaves out."
    )


def _change(each: SampleSession) -> str:
    share = each.shares[LIKELY]
    return f"{abs(share):.0%} {'less' if share > 0 else 'more'}"


def _figure(arm: SampleArm) -> str:
    return f"~{round(arm.effective, -3):,.0f}"
