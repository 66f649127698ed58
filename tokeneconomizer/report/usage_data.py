"""`te usage` for programs: JSON and CSV."""

from typing import Any

from tokeneconomizer.ledger import weights
from tokeneconomizer.ledger.tokens import OVERHEAD, Tokens
from tokeneconomizer.report.table import DataTable
from tokeneconomizer.report.usage import SPANS, UsageLine, UsageReport

VERSION = 1


def to_json(report: UsageReport) -> dict[str, Any]:
    sizes, activity = report.tool_bytes, report.activity
    reasons = [
        {"outcome": outcome, "reason": reason, "prompts": count}
        for (outcome, reason), count in report.prompts.items()
    ]
    return {
        "version": VERSION,
        **report.period.to_json(),
        "partial": not report.coverage.complete,
        "total": _figures(report, report.total) | bounds(report.total) | _weighted(report.total),
        **weights.to_json(report.weights, report.total.by_model),
        "model_weights": weights.model_weights(report.total.by_tariff),
        "hosts_estimate": hosts_estimate(report),
        "receipt": report.receipt and report.receipt.to_json(),
        "currency": report.prices.currency if report.prices else None,
        "unpriced_models": sorted(m for m, cost in report.total.costs.items() if cost is None),
        "by": report.view,
        "rows": _rows(report),
        "pings": report.pings.summary(),
        "unlisted": _counts(report.unlisted.tokens),
        "sessions": {name: activity[name] for name in ("active", "partly", "inactive")},
        "prompts": {
            "n": sum(report.prompts.values()),
            "outcomes": report.outcomes,
            "reasons": reasons,
            "unexplained": report.unexplained,
        },
        "tool_output": {
            "results": sizes.results,
            "results_of_unknown_size": sizes.unknown,
            "bytes": sizes.all or (None if sizes.unknown else 0),
            "eligible_bytes": sizes.eligible,
            "intercepted_bytes": sizes.intercepted,
            "read_back_bytes": sizes.read_back,
            "avoided_bytes": sizes.avoided,
            "avoided": report.interception.to_json(),
        },
        "left_out": {
            "records_of_no_real_session": report.left_out,
            "sessions_without_transcript": len(report.unseen),
            "unreadable_rows": report.unreadable,
            "unopened_transcripts": len(report.coverage.unopened),
            "unreconciled_forks": report.unreconciled,
            "damaged_ledger_lines": report.health.damaged,
            "newer_ledger_records": report.health.newer,
        },
    }


def to_csv(report: UsageReport) -> str:
    """A row for each group and no total, or without a view the total alone."""
    total = _figures(report, report.total)
    headers = [*([report.view] if report.view else []), *total]
    headers += ["project", "plugin"] * (report.view == "session")
    headers += [*bounds(report.total), *["partial"] * (report.view in SPANS)]
    headers += ["weighted", *["date", "title"] * (report.view == "session")]
    rows = (
        _rows(report) if report.view else [total | bounds(report.total) | _weighted(report.total)]
    )
    return DataTable(headers, [[row[name] for name in headers] for row in rows]).csv()


def bounds(line: UsageLine) -> dict[str, int]:
    """Whether the line's effective tokens are a lower bound, and the commonest reason."""
    return {
        "requests_with_placeholder_output": line.tokens.placeholders,
        "lower_bound": line.is_lower_bound,
    }


def hosts_estimate(report: UsageReport) -> dict[str, Any] | None:
    if not report.sessions_with_usd:
        return None
    usd = round(report.hosts_usd, 6)
    return {"estimate": True, "usd": usd, "sessions": report.sessions_with_usd}


def _weighted(line: UsageLine) -> dict[str, float | None]:
    return {"weighted": line.summary()["weighted"]}


def _rows(report: UsageReport) -> list[dict[str, Any]]:
    return [
        {str(report.view): name, **_figures(report, line), **line.details, **bounds(line)}
        | _weighted(line)
        | {"share": report.share(line)}
        for name, line in report.lines.items()
    ]


def _counts(tokens: Tokens) -> dict[str, float | None]:
    names = ("input", "cache_read", "cache_write", "output", "cache_write_5m", "cache_write_1h")
    return {name: tokens.known(getattr(tokens, name)) for name in names}


def _figures(report: UsageReport, line: UsageLine) -> dict[str, Any]:
    tokens, overhead = line.tokens, line.overhead
    figures: dict[str, Any] = {
        **_counts(tokens),
        "requests": tokens.requests,
        "requests_with_unknown_usage": tokens.unknown,
        **{name: overhead.known(name) for name in OVERHEAD},
        "unknown_overhead_counts": sum(overhead.unknown.values()),
        "effective": tokens.known(round(line.effective, 2)),
    }
    if report.prices:
        costs = line.costs.values()
        priced = round(sum(cost or 0.0 for cost in costs), 6)
        is_short = None in costs or tokens.unknown > line.unseen or line.has_unsized
        figures["cost"] = None if is_short else tokens.known(priced)
        figures["cost_at_least"] = priced
    return figures
