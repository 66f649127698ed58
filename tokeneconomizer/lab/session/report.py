"""The report of `te bench session`. A scenario's sessions are pooled."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import mean

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import plural
from tokeneconomizer.lab.ab.arms import CONTROL, PLUGIN
from tokeneconomizer.lab.scoring import Row, RunKind, Scored
from tokeneconomizer.lab.session import pauses, score, script
from tokeneconomizer.ledger.tokens import formula
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.report.table import DataTable

VERSION = 1
_SUMMED = ("effective", "prompts", "requests", "pings", "cold_requests", "compactions_at_prompt")


def document(scored: Scored) -> ReportDocument:
    by_scenario: defaultdict[str, list[tuple[Row, Row]]] = defaultdict(list)
    for control, plugin in zip(scored.rows(CONTROL), scored.rows(PLUGIN), strict=True):
        if control.score.passed and plugin.score.passed:
            by_scenario[control.case.input["scenario"]].append((control, plugin))
    scenarios = {name: _figures(sessions) for name, sessions in by_scenario.items()}
    failures = [
        {"session": row.case.id, "arm": row.call.slot.variant, "failure": row.call.failure}
        for row in scored.rows()
        if row.call.failure
    ]
    config = scored.run.manifest.config
    plan = pauses.PLANS.get(config.get("pauses", ""))
    notes = [*_notes(scored, plan, failures)]
    shown = ReportDocument(
        {
            "version": VERSION,
            "scripted": True,
            "profile": config["profile"],
            "pauses": config.get("pauses"),
            "scenarios": scenarios,
            "failures": failures,
            "notes": notes,
            "run": scored.provenance(),
        }
    )
    shown.say(_answer(config["profile"], plan, [*scenarios.values()]))
    if scenarios:
        shown.add(_table([*scenarios.values()], with_pauses=bool(plan)))
    shown.notes(notes)
    shown.add(*scored.provenance_lines())
    return shown


def _figures(sessions: list[tuple[Row, Row]]) -> Json:
    """Each session is its control's row and its plugin arm's."""
    drawn = [row.case.input for row, _ in sessions]
    controls, plugins = ([row.score.metrics for row in arm] for arm in zip(*sessions, strict=True))
    control, plugin = _arm(controls), _arm(plugins)
    baseline, expected = (_sum(controls, f"forecast_{name}") for name in ("baseline", "effective"))
    return {
        "label": drawn[0]["label"],
        "seeds": [each["seed"] for each in drawn],
        CONTROL: control,
        PLUGIN: plugin,
        "lower": _lower(control["effective"], plugin["effective"]),
        "lower_by_session": [
            _lower(before["effective"], after["effective"])
            for before, after in zip(controls, plugins, strict=True)
        ],
        "first_request_smaller": _lower(control["first_request"], plugin["first_request"]),
        "receipt": round(sum(each["receipt"] for each in plugins) / control["effective"], 4),
        "forecast": {
            "baseline": baseline,
            "effective": expected,
            **_compactions(controls, "forecast_"),
            "pings": _sum(controls, "forecast_pings"),
            "lower": _lower(baseline, expected),
        },
    }


def _arm(sessions: list[dict[str, float]]) -> dict[str, int]:
    return {
        **{name: _sum(sessions, name) for name in _SUMMED},
        **_compactions(sessions),
        "first_request": round(mean(metrics["first_request"] for metrics in sessions)),
        "largest_request": round(max(metrics["largest_request"] for metrics in sessions)),
        "instruction_kept": _sum(sessions, "instruction_kept"),
    }


def _compactions(sessions: list[dict[str, float]], prefix: str = "") -> dict[str, int]:
    both, folds = (_sum(sessions, prefix + name) for name in ("compactions", "folds"))
    return {"compactions": both, "folds": folds, "summaries": both - folds}


def _sum(sessions: list[dict[str, float]], name: str) -> int:
    """A score by an earlier release has no count of folds or pings."""
    return round(sum(metrics.get(name, 0) for metrics in sessions))


def _lower(before: float, after: float) -> float:
    return round(1 - after / before, 4)


def _answer(profile: str, plan: pauses.Plan | None, scenarios: list[Json]) -> str:
    if not scenarios:
        return "There is no result: no session ran to its end in both arms."
    effects = (
        f"{abs(each['lower']):.1%} {'higher' if each['lower'] < 0 else 'lower'} ({each['label']})"
        for each in scenarios
    )
    paused = f" with pauses and billed as {plan.label}," if plan else ""
    return (
        f"Against a scripted model,{paused} effective tokens with {profile} were "
        f"{', '.join(effects)}. That is no saving: the script does the same work whatever it is "
        "shown."
    )


def _table(scenarios: list[Json], *, with_pauses: bool) -> DataTable:
    several = any(len(each["seeds"]) > 1 for each in scenarios)
    columns = [[*_column(each, with_range=several, with_pauses=with_pauses)] for each in scenarios]
    rows = ([line[0][0], *(cell for _, cell in line)] for line in zip(*columns, strict=True))
    return DataTable(["", *(each["label"] for each in scenarios)], [*rows])


def _column(figures: Json, *, with_range: bool, with_pauses: bool) -> Iterator[tuple[str, object]]:
    def by_arm(title: str, name: str) -> Iterator[tuple[str, object]]:
        yield f"{title}, control", figures[CONTROL][name]
        yield "  with the plugin", figures[PLUGIN][name]

    yield "Sessions", len(figures["seeds"])
    yield "Prompts", figures[CONTROL]["prompts"]
    yield from by_arm("Requests", "requests")
    if with_pauses:
        yield from by_arm("Cold requests", "cold_requests")
        yield "Pings", figures[PLUGIN]["pings"]
        yield "  te tune's forecast", figures["forecast"]["pings"]
    yield from by_arm("Effective tokens", "effective")
    yield "  lower by", f"{figures['lower']:.1%}"
    if with_range:
        yield "  least in a session", f"{min(figures['lower_by_session']):.1%}"
        yield "  most in a session", f"{max(figures['lower_by_session']):.1%}"
    yield "  te tune's forecast", f"{figures['forecast']['lower']:z.1%}"
    yield "  te usage's receipt", f"{figures['receipt']:.1%}"
    yield from by_arm("First request", "first_request")
    yield "  smaller by", f"{figures['first_request_smaller']:.1%}"
    yield from by_arm("Largest request", "largest_request")
    yield "Folds", figures[PLUGIN]["folds"]
    yield "  te tune's forecast", figures["forecast"]["folds"]
    yield from by_arm("Summaries", "summaries")
    yield "  te tune's forecast", figures["forecast"]["summaries"]
    yield from by_arm("Instruction kept", "instruction_kept")


def _notes(scored: Scored, plan: pauses.Plan | None, failures: list[Json]) -> Iterator[str]:
    for each in failures:
        yield f"Left out: {each['session']}, whose {each['arm']} arm ended in {each['failure']}."
    faults: Counter[str] = Counter()
    for row in scored.rows(PLUGIN):
        faults.update(row.score.details.get("faults", {}))
    for name, count in faults.most_common():
        yield f"The plugin recorded the fault {name} {plural(count, 'time')}."
    config = scored.run.manifest.config
    yield (
        f"Claude Code {config['host']}, its tools and the plugin are real; the control has "
        f"TE_DISABLE=1. The script is drawn from the sizes of {script.SIZES['sessions']:,} real "
        "sessions. It does not measure quality: te ab does."
    )
    yield (
        f"A fold and a summary are each charged {script.REREAD_REQUESTS} requests that reread "
        f"{script.REREAD_TOKENS:,} tokens. A summary also writes {script.SUMMARY_TOKENS:,}. "
        '"Instruction kept" counts the sessions whose last request still had the first instruction.'
    )
    if any(row.case.input.get("questions") for row in scored.rows()):
        yield (
            "In the questions on manuals, the model instead reads them all again. The forecast "
            "assumes the usual rereading."
        )
    if plan:
        yield (
            "The pauses before prompts and in mid-turn are drawn from the same sessions. A cold "
            "request came after the cache had expired. A session ends with its last reply, so no "
            "ping follows that."
        )
    expiry = f"expires after {plan.cache}" if plan else "never expires"
    yield (
        f"The server counts {script.BYTES_PER_TOKEN} bytes as a token, and its cache {expiry}. "
        f"Effective tokens = {formula(score.WEIGHTS)}."
    )


RUN_KIND = RunKind(score.score, (score, *score.FORECASTING), document)
