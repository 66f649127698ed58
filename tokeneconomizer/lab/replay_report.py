"""The report of a replay: what the gate let through, and what the models made of it."""

from collections import Counter
from typing import get_args

from tokeneconomizer.base.text import plural
from tokeneconomizer.lab import compare, prompts, replay, scoring
from tokeneconomizer.lab.scoring import Row, Scored
from tokeneconomizer.local import answer
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.report.routing import UNROUTABLE
from tokeneconomizer.report.table import DataTable, Rate

Rates = dict[str, tuple[str, Rate]]  # key in JSON -> label, rate


def document(scored: Scored) -> ReportDocument:
    # A second pass repeats the same prompts, so it counts only for the noise floor.
    rows = [row for row in scored.rows() if row.call.slot.repeat == 0]
    asked = [row for row in rows if row.score.passed is not None]
    rates = _gate_rates(rows) | (_model_rates(rows, asked) if asked else {})
    reasons = Counter(map(_reason, rows)).most_common()
    summary = DataTable(["", "Prompts", "Rate"], [(t, int(r.part), r) for t, r in rates.values()])
    figures = {key: rate.to_json() for key, (_, rate) in rates.items()}
    shown = ReportDocument({"prompts": len(rows), **figures, "reasons": dict(reasons)})
    shown.say(_heading(scored, rows))
    shown.add(summary)
    shown.add(DataTable(["Reason", "Prompts"], list(reasons)))
    if asked:
        counts = [row.score.metrics.get("tokens") for row in asked]
        known, unknown = int(sum(filter(None, counts))), counts.count(None)
        shown.json["latency_ms"] = scoring.latency(asked)
        shown.json |= {"tokens": known, "tokens_unknown": unknown}
        tokens = f"{known:,}" + f", and unknown for {plural(unknown, 'prompt')}" * bool(unknown)
        shown.add(scoring.latency_table(asked))
        shown.say(
            f"Local tokens: {tokens if known or not unknown else 'unknown'}. An acceptable draft "
            "is whole and grounded, so the hook would show it; that does not make it right."
        )
    if noise := compare.own_noise(scored):
        compare.add_noise(shown, noise)
    shown.add(*scored.provenance_lines())
    shown.json["run"] = scored.provenance()
    return shown


def _heading(scored: Scored, rows: list[Row]) -> str:
    config = scored.run.manifest.config
    if config.get("gate_only"):
        return f"Replay of {plural(len(rows), 'prompt')} through the gate alone"
    models = ", ".join(weights.split()[0] for weights in config["weights"])
    seconds = config["deadline_seconds"]
    return f"Replay of {plural(len(rows), 'prompt')} on {models}, with a deadline of {seconds:g} s"


def _reason(row: Row) -> str:
    if row.score.passed is None:
        return str(row.call.details["reason"] or "eligible")
    return str(row.score.details["failure"] or "answered")


def _share(rows: list[Row], metric: str) -> Rate:
    return Rate(int(sum(row.score.metrics.get(metric, 0) for row in rows)), len(rows))


def _routable(rows: list[Row]) -> list[Row]:
    return [row for row in rows if _reason(row) not in UNROUTABLE]


def _gate_rates(rows: list[Row]) -> Rates:
    rates = {
        "eligible_of_all": ("Eligible, of all prompts", _share(rows, "eligible")),
        "eligible_of_routable": ("Eligible, of routable ones", _share(_routable(rows), "eligible")),
    }
    for label in get_args(prompts.Label):
        if labelled := [row for row in rows if row.case.expected.get("label") == label]:
            rates[f"eligible_of_{label}"] = f"Eligible, of {label}", _share(labelled, "eligible")
        if labelled and label == "continuation":
            known = sum(_reason(row) == "acknowledgement" for row in labelled)
            rates["known_of_continuation"] = "Known, of continuation", Rate(known, len(labelled))
    return rates


def _model_rates(rows: list[Row], asked: list[Row]) -> Rates:
    rates = {
        "drafts_produced": ("Drafts produced, of eligible", _share(asked, "drafted")),
        "acceptable": ("Acceptable drafts, of eligible", _share(asked, "acceptable")),
        "acceptable_of_routable": (
            "Acceptable drafts, of routable ones",
            _share(_routable(rows), "acceptable"),
        ),
        "acceptable_of_all": ("Acceptable drafts, of all prompts", _share(rows, "acceptable")),
    }
    if checkable := [row for row in asked if "correct" in row.score.metrics]:
        rates["correct"] = "Correct, of eligible with answer_has", _share(checkable, "correct")
    if any(row.case.expected for row in asked):
        wrong = sum(row.score.details["wrong"] for row in asked)
        rates["acceptable_but_wrong"] = "Acceptable but wrong, of eligible", Rate(wrong, len(asked))
    hits = sum(row.call.hit_deadline for row in asked)
    return rates | {"deadline_hits": ("Deadline hits, of eligible", Rate(hits, len(asked)))}


RUN_KIND = scoring.RunKind(replay.score, (replay, answer), document, prompts.from_file)
