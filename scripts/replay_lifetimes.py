"""Replay real sessions as if every one had an hour's cache, and as if every one had five minutes.

    python -m scripts.replay_lifetimes SESSIONS

The sessions are replayed as by replay_thresholds.py. A session is dearer if it costs more than
with no plugin. The last table takes one mechanism at a time out of `balanced`.
"""

from collections.abc import Callable
from pathlib import Path

import click

from scripts.replay_thresholds import CASES, HOST_NOTE, Conversation, read
from tokeneconomizer.claude.transcript.counts import LONG_TTL, SHORT_TTL
from tokeneconomizer.cost.forecast import BASELINE
from tokeneconomizer.cost.replay import LIKELY, WORSE, Policy, Replay, ReplayOutcome
from tokeneconomizer.governor.profiles import BALANCED, LEAN, PROFILES
from tokeneconomizer.report.table import DataTable

LIFETIMES = {"An hour": LONG_TTL, "Five minutes": SHORT_TTL}
Change = Callable[[Policy], Policy]
WITHOUT: dict[str, Change] = {
    "pings": lambda p: p._replace(caching=p.caching and p.caching._replace(keeps_warm=False)),
    "folds and summaries": lambda p: p._replace(governor=None),
    "deferral": lambda p: p._replace(
        prefix_change=p.prefix_change + sum(p.deferred.values()), deferred={}
    ),
    "shorter listings": lambda p: p._replace(listing_change=0.0),
    "filters": lambda p: p._replace(filters=False),
    "pointers to skills": lambda p: p._replace(cutting=()),
}


def replayed(
    every: list[Conversation],
    name: str,
    lifetime: int,
    case: str = LIKELY,
    change: Change = Policy._replace,
) -> list[ReplayOutcome]:
    return [
        Replay(change(policies[name].with_lifetime(lifetime)), CASES[case]).run(requests)
        for requests, policies in every
    ]


def avoided(own: list[ReplayOutcome], plain: list[ReplayOutcome]) -> float:
    return 1 - sum(each.effective for each in own) / sum(each.effective for each in plain)


def dearer(own: list[ReplayOutcome], plain: list[ReplayOutcome]) -> str:
    ratios = [a.effective / b.effective for a, b in zip(own, plain, strict=True) if b.effective]
    count = sum(ratio > 1 for ratio in ratios)
    return f"{count}, by up to {max(ratios) - 1:.0%}" if count else "0"


def cheaply(policy: Policy) -> Policy:
    return policy._replace(cheap_reads=True)


def profiles(every: list[Conversation], title: str, lifetime: int) -> DataTable:
    headers = ["Folds", "Summaries", "Pings", "Avoided", "Dearer", "Worse case", "Dearer"]
    is_hour = lifetime == LONG_TTL  # as a subscription has, whose weights are not known
    table = DataTable([f"{title}, n={len(every)}", *headers, *["Cheap reads"] * is_hour])
    plain = {case: replayed(every, BASELINE, lifetime, case) for case in CASES}
    cheap = replayed(every, BASELINE, lifetime, change=cheaply)
    # Each row has its profile, its lifetime, and whether the thinking is halved.
    rows = {name: (name, lifetime, False) for name in PROFILES}
    rows["lean, if thinking halved"] = LEAN.name, lifetime, True
    if is_hour:
        rows["balanced, cache.lifetime 5m"] = BALANCED.name, SHORT_TTL, False
    for label, (name, chosen, halves) in rows.items():
        varied = [(r, {name: p[name]._replace(halves_thinking=halves)}) for r, p in every]
        own = {case: replayed(varied, name, chosen, case) for case in CASES}
        total = ReplayOutcome()
        for each in own[LIKELY]:
            total.add(each)
        figures = []
        for case in (LIKELY, WORSE):
            figures += f"{avoided(own[case], plain[case]):.1%}", dearer(own[case], plain[case])
        if is_hour:
            figures.append(f"{avoided(replayed(varied, name, chosen, change=cheaply), cheap):.1%}")
        table.add(label, total.folds, total.summaries, total.pings, *figures)
    return table


def mechanisms(every: list[Conversation]) -> DataTable:
    table = DataTable(["Avoided by balanced without", *LIFETIMES])
    plain = {lifetime: replayed(every, BASELINE, lifetime) for lifetime in LIFETIMES.values()}
    for label, change in WITHOUT.items():
        own = {each: replayed(every, BALANCED.name, each, change=change) for each in plain}
        table.add(label, *(f"{avoided(own[each], plain[each]):.1%}" for each in plain))
    return table


@click.command(help=__doc__)
@click.argument("sessions", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(sessions: Path) -> None:
    every = read(sessions)
    tables = [*(profiles(every, *each) for each in LIFETIMES.items()), mechanisms(every)]
    click.echo("\n\n".join([*(table.markdown() for table in tables), HOST_NOTE]))


if __name__ == "__main__":
    main()
