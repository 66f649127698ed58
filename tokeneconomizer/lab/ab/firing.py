"""How often each mechanism really fired in a trial, and so what the trial tested."""

from collections import Counter
from collections.abc import Sequence

from tokeneconomizer import mechanisms
from tokeneconomizer.governor import pings
from tokeneconomizer.governor.profiles import PROFILES
from tokeneconomizer.lab.ab.arms import PLUGIN, TRIED, TRIMS
from tokeneconomizer.lab.ab.profile import UserProfile, neutral_environment
from tokeneconomizer.lab.ab.results import TrialRun
from tokeneconomizer.lab.ab.trial import Design
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.report.table import DataTable

# For the mechanisms that many tasks never set off.
_TAKES = {
    "keep-warm": f"a five-minute cache, as with an API key, and a command, an agent or a turn's "
    f"check that takes over {pings.EVERY_SECONDS} seconds",
    "lifetime": "a cache.lifetime that differs from the host's: 1h with an API key, or 5m (tried "
    "by default) on a subscription",
    "skill-pointer": "a skill that is called twice in one conversation",
    "agent-deferral": "a subagent",
    "stagger": "several subagents of one type that start at once",
    "cheap-explore": "an Explore agent for which the call names no model",
    "low-effort": "a model on which a change of effort keeps the cache",
}


def warning(design: Design, user: UserProfile) -> str:
    """Why the chosen mechanism cannot fire or may not, to be told before anything is paid."""
    if not (name := design.mechanism):
        return ""
    tried, layers = TRIED[name], [user.untrimmed]
    host = mechanisms.HostSetup(
        layers=layers, model=design.model or "", environment=neutral_environment()
    )
    for each in (tried, mechanisms.BY_NAME.get(tried.needs)):
        if each and each.obstacle and (off := each.obstacle(host)):
            return f"{name} cannot fire in this trial: {off.because}."
    if tried.is_interactive:
        return f"{name} is for interactive sessions, so it may never fire in a trial."
    return f"{name} fires only with {_TAKES[name]}." if name in _TAKES else ""


def untested(runs: Sequence[TrialRun], design: Design) -> str:
    """Why the trial tested nothing, if it did."""
    if design.aa or any(_fired(run, design)[name] for run in runs for name in _subject(design)):
        return ""
    if design.mechanism:
        return f"{design.mechanism} never fired"
    return "nothing that parts the profiles ever fired" if design.against else "no mechanism fired"


def add(document: ReportDocument, runs: Sequence[TrialRun], design: Design) -> None:
    arms = [arm.name for arm in design.arms if arm.has_plugin]
    fired = {arm: [_fired(run, design) for run in runs if run.arm == arm] for arm in arms}
    counts = {
        name: {
            arm: {"times": sum(n[name] for n in each), "runs": sum(n[name] > 0 for n in each)}
            for arm, each in fired.items()
        }
        for name in TRIED
    }
    document.json |= {"mechanisms": counts, "tested_nothing": bool(untested(runs, design))}
    if not arms:
        return
    document.heading("How often each mechanism fired")
    table = DataTable(["Mechanism", *(f"{arm}: {n}" for arm in arms for n in ("times", "runs"))])
    for name, by_arm in counts.items():
        if any(cells := [count for each in by_arm.values() for count in each.values()]):
            table.add(name, *cells)
    if table.rows:
        document.add(table)
    idle = [name for name in _subject(design) if not any(_fired(r, design)[name] for r in runs)]
    if idle and not design.aa:
        document.say(f"Never fired, so this trial tested nothing of: {', '.join(idle)}.")
    if idle and (takes := _TAKES.get(design.mechanism or "")):
        document.say(f"It fires only with {takes}.")


def _subject(design: Design) -> list[str]:
    if design.mechanism:
        return [design.mechanism]
    if design.against:
        return _between(design.profile or "", design.against)
    return list(TRIED)


def _between(profile: str, other: str) -> list[str]:
    """The mechanisms that can make one profile differ from the other."""
    one, two = PROFILES[profile], PROFILES[other]
    retuned = {
        "compaction": one.growth != two.growth,
        "deferral": one.defers_agent != two.defers_agent,
    }
    return [
        name
        for name, each in TRIED.items()
        if retuned.get(name) or (profile in each.profiles) != (other in each.profiles)
    ]


def _fired(run: TrialRun, design: Design) -> Counter[str]:
    """Trims are in every request, and count once for a run."""
    # A release that did not record them still refused to try trims where there were none.
    trimmed = run.call.details.get("trimmed", design.mechanism == TRIMS and run.arm == PLUGIN)
    return Counter(run.figures.fired) + Counter({TRIMS: int(trimmed and run.figures.answered)})
