"""The paired difference of a trial, in figures and in words."""

from collections.abc import Sequence
from dataclasses import asdict

from tokeneconomizer.base.text import plural
from tokeneconomizer.bench import stats
from tokeneconomizer.bench.ab import effect
from tokeneconomizer.bench.ab.effect import LOSS, SAVING, Effect, Sample
from tokeneconomizer.bench.ab.results import Pair
from tokeneconomizer.bench.ab.trial import Design
from tokeneconomizer.report.document import Document
from tokeneconomizer.report.table import Table

SOLVED_LESS, NOISE_FLOOR = "fewer tokens, but less solved", "noise floor"
_MEANINGS = {
    stats.TOO_FEW: f"That takes {stats.MIN_PAIRS} pairs that can be compared.",
    stats.NOT_SIGNIFICANT: "Chance, or the noise floor, can explain the difference.",
    SAVING: "The plugin arm used fewer effective tokens, and solved no fewer tasks.",
    LOSS: "The plugin arm used more effective tokens.",
    SOLVED_LESS: "The plugin arm passed less often or never, so no gain is shown.",
    NOISE_FLOOR: "Both arms were controls. Give this trial to te ab report --noise.",
}


def estimate(pairs: Sequence[Pair]) -> Effect:
    compared = (pair for pair in pairs if not pair.exclusion)
    return effect.estimate([Sample(p.task, p.control.at_least, p.other.at_least) for p in compared])


def add(document: Document, pairs: Sequence[Pair], design: Design, floor: float | None) -> None:
    found, other = estimate(pairs), design.arms[1].name
    verdict = _verdict(found, pairs, design, floor)
    if design.aa:
        floor = found.difference.noise_floor
    compared = sorted((p for p in pairs if not p.exclusion), key=lambda pair: pair.difference)
    spread = stats.summary(pair.difference for pair in compared)

    document.heading(f"Paired difference in effective tokens, {other} minus control")
    narrow = verdict in (SAVING, LOSS) and not found.across_tasks
    scope = f", on {_these(found)} only" if narrow else ""
    document.say(f"Result: {verdict}{scope}. {_MEANINGS[verdict]}")
    document.say(f"{_scope(found)} {_advice(found)}".strip())
    if compared:
        document.table(_figures(found, spread, floor))
        table = Table(["Task", "Pair", "Ran first", "control", other, "Difference"])
        for pair in compared:
            used = (round(run.at_least) for run in (pair.control, pair.other))
            table.add(pair.task, pair.number, pair.first, *used, _signed(pair.difference))
        document.table(table)
    if floor is None and verdict in (SAVING, LOSS):
        document.say("No noise floor was given: make one with --aa, and pass it as --noise.")

    difference = found.difference
    document.json["verdict"] = verdict
    document.json["verdict_on_other_tasks"] = verdict if found.across_tasks else stats.TOO_FEW
    document.json["difference"] = {
        **asdict(difference),
        "unit": "task" if found.across_tasks else "pair",
        "pairs": found.pairs,
        "tasks": found.tasks,
        "share_of_control": found.share(difference.mean),
        "noise_floor": floor,
        "more_pairs": found.more_pairs,
        "distribution": [pair.difference for pair in compared],
    }


def _verdict(found: Effect, pairs: Sequence[Pair], design: Design, floor: float | None) -> str:
    verdict = found.verdict(floor)
    if design.aa and verdict != stats.TOO_FEW:
        return NOISE_FLOOR
    solved = sum(pair.other.passed for pair in pairs)
    if verdict == SAVING and solved < max(1, sum(pair.control.passed for pair in pairs)):
        return SOLVED_LESS
    return verdict


def _scope(found: Effect) -> str:
    counted = f"Compared: {plural(found.pairs, 'pair')} of {plural(found.tasks, 'task')}."
    if found.pairs == found.tasks:
        return counted
    repeats = f"{counted} Repeats of one task are not independent tasks"
    if found.across_tasks:
        return f"{repeats}, so each task counts once, as the mean of its pairs."
    return (
        f"{repeats}: they tell of {_these(found)} only. For other work, fewer than "
        f"{stats.MIN_PAIRS} tasks are {stats.TOO_FEW}."
    )


def _these(found: Effect) -> str:
    return "this task" if found.tasks == 1 else f"these {found.tasks} tasks"


def _advice(found: Effect) -> str:
    more = plural(found.more_pairs, "more pair") if found.more_pairs else "no more pairs"
    if found.difference.deviation is None:
        return f"The spread is not known yet, and calls for at least {more}."
    of_new_tasks = ", of new tasks," if found.across_tasks and found.more_pairs else ""
    return (
        f"The spread calls for {'about ' * (found.more_pairs > 0)}{more}{of_new_tasks} to find a "
        f"difference of {found.target:,.0f} tokens four times in five."
    )


def _figures(found: Effect, spread: stats.Summary, floor: float | None) -> Table:
    difference = found.difference
    with_share = found.share(0) is not None
    table = Table(["Difference", "Tokens", *["Of the control's mean"] * with_share])

    def add(label: str, *values: float | None, sign: str = "+") -> None:
        known = [value for value in values if value is not None]
        cells = [" to ".join(f"{value:{sign},.0f}" for value in known)]
        if with_share:
            cells.append(" to ".join(f"{found.share(value):{sign}.1%}" for value in known))
        table.add(label, *(cell or None for cell in cells))

    add("Median", difference.median)
    add("Mean", difference.mean)
    add("Standard deviation", difference.deviation, sign="")
    if difference.p is None:
        table.add("Confidence interval", stats.TOO_FEW)
    else:
        add(f"95% confidence interval (p {_p(difference.p)})", difference.low, difference.high)
        add("Middle half of the pairs", spread.p25, spread.p75)
    if floor is not None:
        add("Noise floor", floor, sign="")
    return table


def _p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"= {p:.3f}"


def _signed(tokens: float) -> str:
    return f"{round(tokens):+,}"
