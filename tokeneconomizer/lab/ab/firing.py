"""How often each mechanism really fired in a trial, and so what the trial tested."""

from collections import Counter
from collections.abc import Sequence

from tokeneconomizer.governor.profiles import PROFILES
from tokeneconomizer.lab.ab.arms import PLUGIN, TRIED, TRIMS
from tokeneconomizer.lab.ab.results import TrialRun
from tokeneconomizer.lab.ab.trial import Design
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.report.table import DataTable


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


def _subject(design: Design) -> list[str]:
    if design.mechanism:
        return [design.mechanism]
    if design.against:
        return _between(design.profile or "", design.against)
    return list(TRIED)


def _between(profile: str, other: str) -> list[str]:
    """The mechanisms that can make one profile differ from the other."""
    found = [name for name, each in TRIED.items() if {*each.profiles} != {*PROFILES}]
    defers_alike = PROFILES[profile].defers_agent == PROFILES[other].defers_agent
    return found if defers_alike else [*found, "deferral"]


def _fired(run: TrialRun, design: Design) -> Counter[str]:
    """Trims are in every request, and count once for a run."""
    # A release that did not record them still refused to try trims where there were none.
    trimmed = run.call.details.get("trimmed", design.mechanism == TRIMS and run.arm == PLUGIN)
    return Counter(run.figures.fired) + Counter({TRIMS: int(trimmed and run.figures.answered)})
