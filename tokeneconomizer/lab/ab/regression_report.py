"""The table of `te ab scenarios` and `te ab pair`, and each row's details."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from tokeneconomizer import settings
from tokeneconomizer.lab.ab.regression import Comparison
from tokeneconomizer.ledger import tokens, weights
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.report.table import DataTable
from tokeneconomizer.settings.sections import Weights

VERSION = 1
NOT_RUN = "not run"
COLUMNS = (
    *("Scenario", "Input (chars)", "Output (chars)", "Savings", "With Turns", "Without Turns"),
    *("With Calls", "Without Calls", "Verdict"),
)
_USAGE = {
    "input": "Input",
    "cache_read": "Cache read",
    "cache_write": "Cache write",
    "output": "Output",
    "effective_tokens": "Effective tokens",
}


def build(compared: Sequence[Comparison], not_run: Mapping[str, str]) -> ReportDocument:
    """`not_run` gives the reason for each scenario that has no sessions."""
    table = DataTable(COLUMNS, wide=True)
    for c in compared:
        sessions = c.sessions.values()
        counts = [*(s.turns for s in sessions), *(len(s.commands) for s in sessions)]
        table.add(c.name, c.input, c.output, _percent(c.saving), *counts, c.verdict()[0])
    for name in not_run:
        table.add(name, *["-"] * (len(COLUMNS) - 2), NOT_RUN)
    rows = [*map(_to_json, compared)]
    rows += [{"scenario": n, "verdict": NOT_RUN, "reason": why} for n, why in not_run.items()]
    document = ReportDocument({"version": VERSION, "scenarios": rows})
    document.add(table)
    if compared:
        used = weights.together([s.by_model for c in compared for s in c.sessions.values()])
        document.say(
            "Input is the Bash output that the host would have sent, and Output what the model "
            "got with the plugin, originals read back included. Savings are in characters; one "
            "pair shows no saving in tokens. Calls are Bash calls. "
            f"Effective tokens = {weights.formula(settings.get(Weights), used)}."
        )
    for comparison in compared:
        _details(document, comparison)
    if not_run:
        document.heading("Not run")
        document.points([f"{name}: {why}" for name, why in not_run.items()])
    return document


def _details(document: ReportDocument, comparison: Comparison) -> None:
    verdict, reason = comparison.verdict()
    document.heading(comparison.name)
    document.say(f"{verdict}: {reason}.")
    if comparison.commands:
        table = DataTable(["Command, with the plugin", "Input", "Output", "Savings"])
        for command in comparison.commands:
            table.add(command.command, command.before, command.after, _percent(command.saving))
        document.add(table)
    listed = DataTable(["Arm", "Call", "Command"])
    for arm, session in comparison.sessions.items():
        listed.rows += [(arm.title(), n, line) for n, line in enumerate(session.commands, 1)]
    if listed.rows:
        document.add(listed)
    used = [[arm.title(), *_usage(comparison, arm).values()] for arm in comparison.sessions]
    document.add(DataTable(["Tokens", *_USAGE.values()], list(used)))
    document.points(comparison.notes())


def _usage(comparison: Comparison, arm: str) -> dict[str, int | None]:
    session, overhead = comparison.sessions[arm], comparison.overhead if arm == "with" else {}
    used, known = session.tokens, {name: n for name, n in overhead.items() if n is not None}
    effective = None
    if known == overhead:
        weighed = weights.mean(settings.get(Weights), session.by_model)
        effective = round(tokens.effective(used, weighed, known))
    counts = used.input, used.cache_read, used.cache_write, used.output, effective
    return {key: n if session.usage_known else None for key, n in zip(_USAGE, counts, strict=True)}


def _to_json(comparison: Comparison) -> dict[str, Any]:
    verdict, reason = comparison.verdict()
    arms = {
        arm: {"turns": s.turns, "calls": len(s.commands), "commands": s.commands}
        | _usage(comparison, arm)
        for arm, s in comparison.sessions.items()
    }
    return {
        "scenario": comparison.name,
        "verdict": verdict,
        "reason": reason,
        "input_chars": comparison.input,
        "output_chars": comparison.output,
        "savings": comparison.saving,
        **arms,
        "compression": [asdict(command) for command in comparison.commands],
        "originals_read_back": len(comparison.read_back),
        "notes": comparison.notes(),
    }


def _percent(saving: float | None) -> str:
    return "-" if saving is None else f"{saving:.1%}"
