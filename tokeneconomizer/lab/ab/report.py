"""The report of a trial on a user's own tasks."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural
from tokeneconomizer.lab import scoring, stats
from tokeneconomizer.lab.ab import (
    attempt,
    confounders,
    evidence,
    finding,
    firing,
    forecast,
    killed,
    results,
    scenarios,
    score,
    setups,
)
from tokeneconomizer.lab.ab.arms import TRIED
from tokeneconomizer.lab.ab.results import ABANDONED, ACTIVITY, Pair, TrialRun
from tokeneconomizer.lab.ab.trial import KIND, Design, progress, resume_advice
from tokeneconomizer.lab.run import MANIFEST, StoredRun
from tokeneconomizer.lab.scoring import Scored
from tokeneconomizer.ledger.weights import formula, together
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.report.table import TOO_FEW, DataTable, Rate
from tokeneconomizer.settings.sections import Weights

VERSION = 1
COLUMNS = (
    *("Task", "Arm", "Pass?", "Input", "Cache read", "Cache write", "Output"),
    *("Plugin overhead", "Effective tokens", "Turns"),
)


def of_run(run: StoredRun, noise: StoredRun | None = None) -> ReportDocument:
    design_of(run)  # This refuses another kind of run before it is scored.
    return build(from_raw(run), noise) if run.finished else unfinished(run)


def design_of(run: StoredRun) -> Design:
    if run.manifest.kind != KIND:
        raise UserError(f"{run.folder} holds a {run.manifest.kind} run, not a trial of te ab")
    try:
        design = TypeAdapter(Design).validate_python(run.manifest.config)
    except ValidationError:
        design = None
    if not design or sorted(run.manifest.plan) != sorted(design.plan(list(run.cases))):
        raise UserError(f"{run.folder / MANIFEST} is damaged; restore it, or make a new run")
    return design


def from_raw(run: StoredRun) -> Scored:
    """A finished trial, scored again where the stored scores are not what its raw results give."""
    stored, fresh = scoring.latest(run), RUN_KIND.scores(run, run.cases)
    return stored if stored and stored.scoring.scores == fresh else scoring.rescore(run)


def unfinished(run: StoredRun) -> ReportDocument:
    """The runs so far, and no result."""
    document = _runs(results.of_scores(run, RUN_KIND.scores(run, run.cases)))
    spent = sum(score.figures_of(run, call).at_least() for call in run.calls)
    document.say(f"Unfinished: {progress(run)} made, and no result yet. {resume_advice(run)}")
    document.say(
        f"Spent so far, with the runs that were cut short: at least {spent:,.0f} effective tokens."
        + " One more run is under way or was killed; a resume counts it." * killed.is_noted(run)
    )
    document.json |= {"finished": False, "planned_runs": len(run.manifest.plan), "spent": spent}
    return document


def build(scored: Scored, noise: StoredRun | None = None) -> ReportDocument:
    if (design := design_of(scored.run)).scenarios:
        return scenarios.report(scored, {})
    runs = results.of_scores(scored.run, scored.scoring.scores)
    pairs = results.pairs(runs)
    document = _runs(runs)
    document.json["finished"] = True
    finding.add(document, pairs, design, _noise_floor(noise, scored.run) if noise else None)
    enough = sum(not pair.exclusion for pair in pairs) >= stats.MIN_PAIRS
    _arms(document, runs, design, enough=enough)
    graders = {case.id: case.input["check"] for case in scored.run.cases.values()}
    document.add(DataTable(["Task", "Grader (exit code 0 passes)"], list(graders.items())))
    firing.add(document, runs, design)
    forecast.add(document, scored.run, pairs, design, shares=enough)
    _setup(document, runs, design)
    found = confounders.detect(pairs)
    document.heading("Confounders")
    document.points(found, "None detected in order, cache warmth, model, version or faults.")
    _exclusions(document, scored.run, pairs)
    _provenance(document, scored, design, runs)
    document.json |= {"graders": graders, "confounders": found}
    return document


def _runs(runs: Sequence[TrialRun]) -> ReportDocument:
    weights, table = settings.get(Weights), DataTable(COLUMNS, wide=True)
    for run in runs:
        used = [*run.counts().values(), run.overhead, run.effective]
        shown = [_tokens(count, at_least=run.was_cut_short) for count in used]
        turns = (f"turn {n}" for n, code in run.call.details.get("turn_checks", {}).items() if code)
        cause = (run.call.failure or next(turns, "")).replace("_", " ")
        why = f" ({cause})" if cause else ""
        passed = "yes" if run.passed else f"no{why}"
        table.add(run.call.slot.case, run.arm, passed, *shown, run.activity()["turns"])
    document = ReportDocument({"version": VERSION, "runs": [run.to_json() for run in runs]})
    stated = formula(weights, together([run.figures.reads for run in runs]))
    document.json["formula"] = stated
    document.add(table)
    document.say(
        f"Effective tokens = {stated}. Text that the plugin injects is an "
        "estimate within its overhead, and is counted once, as input. Turns are model requests, "
        "subagents' included."
    )
    if any(run.was_cut_short for run in runs):
        document.say("≥ marks a lower bound: the run, or an earlier try at it, was cut short.")
    if unsure := sum(run.placeholders > 0 for run in runs):
        document.say(
            f"In {plural(unsure, 'run')}, a response has only a placeholder for its output count. "
            "The tokens there are lower bounds, and so are the totals."
        )
    return document


def _tokens(count: float | None, *, at_least: bool = False) -> str | None:
    return None if count is None else f"{'≥' * (at_least and count > 0)}{count:,.0f}"


def _arm(runs: Sequence[TrialRun], *, enough: bool) -> dict[str, Any]:
    """Every run counts here: a failed one adds its tokens, and solves nothing."""
    paid = [run for run in runs if run.call.failure != attempt.SETUP_FAILED or run.earlier]
    known = all(run.figures.known or run.abandoned for run in paid)
    total = (sum(run.at_least for run in paid) or None) if known else None
    weighted = total and sum(run.weighted for run in paid)
    solved = sum(run.passed for run in runs)
    overhead = stats.total(run.overhead for run in runs)
    activity = {name: stats.total(run.activity()[name] for run in runs) for name in ACTIVITY}
    share: Rate | str | None = None
    if overhead is not None and total:
        share = Rate(overhead, total, activity["turns"] or 0) if enough else TOO_FEW
    return {
        "runs": len(runs),
        "solved": solved,
        "pass_rate": Rate(solved, len(runs)),
        "effective_tokens": total,
        "effective_tokens_per_solved_task": total / solved if solved and total else None,
        "weighted_tokens": weighted,
        "weighted_tokens_per_solved_task": weighted / solved if solved and weighted else None,
        "lower_bound": any(run.is_lower_bound for run in paid),
        "overhead": overhead,
        "overhead_share": share,
        **activity,
        "abandoned_runs": sum(run.abandoned for run in runs),
        "deadline_hits": sum(run.call.hit_deadline for run in runs),
        "median_seconds": stats.median(run.call.seconds for run in paid),
        "median_seconds_passing": stats.median(run.call.seconds for run in runs if run.passed),
    }


def _arms(
    document: ReportDocument, runs: Sequence[TrialRun], design: Design, *, enough: bool
) -> None:
    arms = {a.name: _arm([r for r in runs if r.arm == a.name], enough=enough) for a in design.arms}
    units = ["effective", "weighted"] if results.model_weights(runs) else ["effective"]
    columns = [_arm_cells(arm, units) for arm in arms.values()]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    document.heading("Each arm, over all its runs")
    document.add(DataTable(["Measure", *arms], list(rows)))
    document.json["arms"] = {
        name: {key: v.to_json() if isinstance(v, Rate) else v for key, v in arm.items()}
        for name, arm in arms.items()
    }


def _arm_cells(arm: dict[str, Any], units: list[str]) -> dict[str, object]:
    used = {}
    for unit in units:
        label, is_short = f"{unit.capitalize()} tokens", arm["lower_bound"]
        per_solved = _tokens(arm[f"{unit}_tokens_per_solved_task"], at_least=is_short)
        used[label] = _tokens(arm[f"{unit}_tokens"], at_least=is_short)
        used[f"{label} per solved task"] = per_solved if arm["solved"] else "none solved"
    return {
        "Passed": f"{arm['solved']:,} of {arm['runs']:,}",
        "Pass rate": arm["pass_rate"],
        **used,
        "Plugin overhead": arm["overhead"],
        "Overhead's share (n: turns)": arm["overhead_share"],
        "Turns": arm["turns"],
        "Tool calls": arm["tool_calls"],
        "Folds": arm["folds"],
        "Summaries": arm["summaries"],
        "Recalls": arm["recalls"],
        "Repeated failures": arm["repeated_failures"],
        "Abandoned runs": arm["abandoned_runs"],
        "Runs that hit a deadline": arm["deadline_hits"],
        "Median seconds, all runs": arm["median_seconds"],
        "Median seconds, passing runs": arm["median_seconds_passing"],
    }


def _setup(document: ReportDocument, runs: Sequence[TrialRun], design: Design) -> None:
    setup = setups.of_call(runs[-1].call)
    lines = setup.lines(design.arms) if setup else []
    usual = "Nothing in it departs from the defaults." if setup else "This trial did not record it."
    document.heading("Your set-up")
    document.points(lines, usual)
    document.json["setup"] = lines if setup else None


def _exclusions(document: ReportDocument, run: StoredRun, pairs: Sequence[Pair]) -> None:
    excluded = [pair for pair in pairs if pair.exclusion]
    lines = []
    for pair in excluded:
        broken = [o for o in (pair.control, pair.other) if o.abandoned and not o.call.hit_deadline]
        said = f" It said: {attempt.failure_message(run, broken[0].call)}" if broken else ""
        lines.append(f"{pair.task} #{pair.number}: {pair.exclusion}.{said}")
    void = run.superseded()
    for call in void:
        why = ABANDONED.get(call.failure or "", "rerun")
        lines.append(
            f"An earlier try at {call.slot.label}: {why}, and made again. Its tokens count."
        )
    document.heading("Exclusions")
    if excluded:
        document.say("These pairs are left out of the difference. They stay in each arm's figures.")
    document.points(lines)
    document.json["exclusions"] = [
        {"task": pair.task, "pair": pair.number, "reason": pair.exclusion} for pair in excluded
    ]
    document.json["repeated_runs"] = [{**c.slot._asdict(), "reason": c.failure} for c in void]


def _provenance(
    document: ReportDocument, scored: Scored, design: Design, runs: Sequence[TrialRun]
) -> None:
    wrong = [f"{run.name} ({run.wrong_arm})" for run in runs if run.wrong_arm]
    began = Counter(run.arm for run in runs if run.call.failure != attempt.SETUP_FAILED)
    active = Counter(run.arm for run in runs if run.figures.plugin_left_traces)
    counts = (f"{active[arm.name]:,} of {began[arm.name]:,} {arm.name} runs" for arm in design.arms)
    verified = f"NOT VERIFIED in {', '.join(wrong)}" if wrong else "Verified"
    if not wrong and (why := firing.untested(runs, design)) and design.mechanism:
        verified = f"Not verified, since {why}"
    order = "alternated" if design.seed is None else f"was shuffled from the seed {design.seed}"
    alone = f" Its only mechanism was {design.mechanism}." if design.mechanism else ""
    if needed := design.mechanism and TRIED[design.mechanism].needs:
        alone = f" Its only mechanisms were {design.mechanism} and {needed}, which that needs."
    if (setup := setups.of_call(runs[-1].call)) and setup.profile:
        alone += f" The profile was {setup.profile}, against {design.against or 'no plugin'}."
    models = ", ".join(sorted({model for run in runs for model in run.figures.models}))
    versions = ", ".join(sorted({version for run in runs for version in run.figures.versions}))
    folder, *others = scored.provenance_lines()
    document.heading("How it was run")
    document.say(
        f"{verified}: the plugin was active in {' and '.join(counts)}.{alone} The order {order}. "
        f"Model: {models or 'unknown'}. Claude Code {versions or 'unknown'}."
    )
    document.say(f"{folder.text}. {' '.join(line.text for line in others)}")
    document.json |= {"arms_verified": not wrong, "provenance": scored.provenance()}


def _noise_floor(noise: StoredRun, trial: StoredRun) -> float:
    if not design_of(noise).aa:
        raise UserError(f"{noise.folder} is no noise trial; make one with te ab run --aa")
    kinds = [
        (each.cases, design_of(each).model, design_of(each).against) for each in (noise, trial)
    ]
    if kinds[0] != kinds[1]:
        raise UserError(
            f"{noise.folder} has other tasks or commits, or another --model or --against than "
            f"{trial.folder}, so its noise says nothing about it; give that trial's command again "
            "with --aa"
        )
    pairs = results.pairs(results.of_scores(noise, from_raw(noise).scoring.scores))
    floor = finding.estimate(pairs).difference.noise_floor
    if floor is None:
        least = plural(stats.MIN_PAIRS, "pair")
        raise UserError(f"{noise.folder} gives no noise floor, which takes {least}; make more")
    return floor


RUN_KIND = scoring.RunKind(score.score, (score, evidence, attempt, mechanisms), build)
