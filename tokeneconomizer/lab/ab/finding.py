"""The paired difference of a trial, in figures and in words."""

from collections.abc import Sequence
from dataclasses import asdict

from tokeneconomizer.base.text import plural
from tokeneconomizer.lab import stats
from tokeneconomizer.lab.ab import firing
from tokeneconomizer.lab.ab.effect import LOSS, SAVING, SOLVED_LESS, Effect, Sample
from tokeneconomizer.lab.ab.results import Pair, TrialRun, model_weights, runs_of
from tokeneconomizer.lab.ab.trial import Design
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.report.table import TOO_FEW, DataTable

NOISE_FLOOR, TESTED_NOTHING = "noise floor", "tested nothing"
_MEANINGS = {
    TOO_FEW: f"That takes {stats.MIN_PAIRS} pairs that can be compared.",
    stats.NOT_SIGNIFICANT: "Neither a saving nor a loss stands out from chance or the noise floor.",
    SAVING: "The plugin arm used fewer tokens for each solved task, and solved no fewer.",
    LOSS: "The plugin arm used more tokens for each solved task.",
    SOLVED_LESS: "The plugin arm never passed, so no gain is shown.",
    TESTED_NOTHING: "The arms differ, but not by the mechanism.",
    NOISE_FLOOR: "Both arms were controls. Give this trial to te ab report --noise.",
}


def estimate(pairs: Sequence[Pair]) -> Effect:
    return Effect([_sample(pair) for pair in pairs if not pair.exclusion])


def _sample(pair: Pair) -> Sample:
    control, other = pair.control, pair.other
    return Sample(pair.task, control.weighted, other.weighted, control.passed, other.passed)


def add(
    document: ReportDocument, pairs: Sequence[Pair], design: Design, floor: float | None
) -> None:
    found, other = estimate(pairs), design.arms[1].name
    verdict, meaning = _verdict(found, pairs, design, floor)
    if design.aa:
        floor = found.difference.noise_floor
    compared = sorted((p for p in pairs if not p.exclusion), key=lambda pair: pair.difference)
    spread = stats.summary(pair.difference for pair in compared)

    weighed = document.json["model_weights"] = model_weights(runs_of(pairs))
    unit = "weighted" if weighed else "effective"
    document.heading(f"Paired difference in {unit} tokens, {other} minus control")
    narrow = verdict in (SAVING, LOSS) and not found.across_tasks
    scope = f", on {_these(found)} only" if narrow else ""
    if why := firing.untested(runs_of(pairs), design):
        document.say(f"This trial tested nothing: {why}.")
    document.say(f"Result: {verdict}{scope}. {meaning}")
    document.say(_for_each_solved(found, pairs, other))
    document.say(f"{_scope(found)} {_advice(found)}".strip())
    if weighed:
        cases = ", ".join(f"{weight:.3g} for {name}" for name, weight in weighed.items())
        document.say(
            "The runs used models that cost differently, so the tokens here are weighted: "
            f"effective tokens times {cases}."
        )
    if compared:
        document.add(_figures(found, spread, floor))
        table = DataTable(
            ["Task", "Pair", "Ran first", "control", other, "Difference", "Solved by"]
        )
        for pair in compared:
            used = (round(run.weighted) for run in (pair.control, pair.other))
            row = (pair.task, pair.number, pair.first, *used, _signed(pair.difference))
            table.add(*row, _solvers(pair))
        document.add(table)
    if floor is None and verdict in (SAVING, LOSS):
        document.say("No noise floor was given: make one with --aa, and pass it as --noise.")

    difference = found.difference
    document.json["verdict"] = verdict
    document.json["verdict_on_other_tasks"] = verdict if found.across_tasks else TOO_FEW
    document.json["p_per_solved_task"] = found.per_solved.p
    document.json["p_pass_rate"] = found.passes.p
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


def _verdict(
    found: Effect, pairs: Sequence[Pair], design: Design, floor: float | None
) -> tuple[str, str]:
    """The verdict and its meaning. Excluded pairs can still count against a saving."""
    verdict = found.verdict(floor)
    control, other = (sum(run.passed for run in arm) for arm in _arms(pairs))
    spent_by_control, spent = (sum(run.weighted for run in arm) for arm in _arms(pairs))
    if design.aa and verdict != TOO_FEW:
        verdict = NOISE_FLOOR
    elif verdict in (SAVING, LOSS) and design.mechanism and firing.untested(runs_of(pairs), design):
        verdict = TESTED_NOTHING
    elif verdict == SAVING and (other < control or spent * control > spent_by_control * other):
        return stats.NOT_SIGNIFICANT, (
            "The compared pairs favour the plugin, but all the runs together do not."
        )
    elif verdict == LOSS and (found.passes.mean or 0) < 0:
        though = ", though it used fewer tokens" * (spent < spent_by_control)
        by_chance = found.passes.verdict() != stats.SIGNIFICANT
        doubt = " Taken alone, a fall of that size could be chance." * by_chance
        return LOSS, f"The plugin arm solved fewer tasks{though}.{doubt}"
    return verdict, _MEANINGS[verdict]


def _arms(pairs: Sequence[Pair]) -> tuple[list[TrialRun], list[TrialRun]]:
    return [pair.control for pair in pairs], [pair.other for pair in pairs]


def _solvers(pair: Pair) -> str:
    solvers = [run.arm for run in (pair.control, pair.other) if run.passed]
    return ("neither", *solvers[:1], "both")[len(solvers)]


def _for_each_solved(found: Effect, pairs: Sequence[Pair], other: str) -> str:
    def cost(arm: Sequence[TrialRun]) -> str:
        solved, spent = sum(run.passed for run in arm), sum(run.weighted for run in arm)
        if not (solved and spent):
            return f"{'unknown' if solved else 'none'} ({solved:,} of {len(arm):,} solved)"
        bound = "≥" * any(run.is_lower_bound or not run.figures.known for run in arm)
        return f"{bound}{spent / solved:,.0f} ({solved:,} of {len(arm):,} solved)"

    by_control, by_other = map(cost, _arms(pairs))
    tested = "" if found.per_solved.p is None else f"; p {_p(found.per_solved.p)}"
    return f"Tokens for each solved task: {other} {by_other}, control {by_control}{tested}."


def _scope(found: Effect) -> str:
    counted = f"Compared: {plural(found.pairs, 'pair')} of {plural(found.tasks, 'task')}."
    if found.pairs == found.tasks:
        return counted
    repeats = f"{counted} Repeats of one task are not independent tasks"
    if found.across_tasks:
        return f"{repeats}, so each task counts once, as the mean of its pairs."
    return (
        f"{repeats}: they tell of {_these(found)} only. For other work, fewer than "
        f"{stats.MIN_PAIRS} tasks are {TOO_FEW}."
    )


def _these(found: Effect) -> str:
    return "this task" if found.tasks == 1 else f"these {found.tasks} tasks"


def _advice(found: Effect) -> str:
    more = plural(found.more_pairs, "more pair") if found.more_pairs else "no more pairs"
    if found.per_solved.deviation is None:
        return f"The spread is not known yet, and calls for at least {more}."
    of_new_tasks = ", of new tasks," if found.across_tasks and found.more_pairs else ""
    return (
        f"The spread calls for {'about ' * (found.more_pairs > 0)}{more}{of_new_tasks} to find a "
        f"difference of {found.target:,.0f} tokens four times in five."
    )


def _figures(found: Effect, spread: stats.Distribution, floor: float | None) -> DataTable:
    difference = found.difference
    with_share = found.share(0) is not None
    table = DataTable(["Difference", "Tokens", *["Of the control's mean"] * with_share])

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
        table.add("Confidence interval", TOO_FEW)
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
