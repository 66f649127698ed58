"""`te audit` in a terminal, and as JSON."""

from collections.abc import Iterator
from typing import Any

from tokeneconomizer.base.text import plural
from tokeneconomizer.cost.outputs import Output
from tokeneconomizer.cost.trace import TOOL_OUTPUT
from tokeneconomizer.ledger import weights
from tokeneconomizer.report import usage_data, usage_rows, usage_text
from tokeneconomizer.report.audit import advice, views
from tokeneconomizer.report.audit.result import Audit
from tokeneconomizer.report.document import Paragraph, ReportDocument, Title
from tokeneconomizer.report.parts import Line, Part

VERSION = 1
MOST_LINES = 50
# How many parts, sessions and pieces of advice the first screen has. It takes the first that fits.
_FIRST_SCREENS = ((7, 3, 3), (5, 3, 3), (5, 0, 3), (4, 0, 2), (3, 0, 1))


def document(audit: Audit, *, whole: bool = False) -> ReportDocument:
    """The dearest sessions must have been described."""
    if audit.is_empty:
        shown = ReportDocument()
        shown.add(Title(views.title(audit)))
        shown.say("No usage in this period.")
        shown.notes(views.all_notes(audit))
    elif whole:
        shown = _opening(audit, None, audit.top, None)
        for chart in (*views.details(audit), views.largest(audit)):
            shown.add(chart)
        shown.say(views.compression(audit))
        shown.say(views.hold(audit))
        shown.notes(views.all_notes(audit))
    else:
        for sizes in _FIRST_SCREENS:
            shown = _opening(audit, *sizes)
            shown.notes([*views.notes(audit), *_what_is_left(audit, sizes[-1])])
            if shown.text().count("\n") < MOST_LINES:
                break
    return shown


def _opening(audit: Audit, parts: int | None, sessions: int, advised: int | None) -> ReportDocument:
    shown, usage = ReportDocument(), audit.usage
    shown.add(Title(views.title(audit)), Paragraph(views.answer(audit)))
    facts = usage_text.scope(usage), usage_text.by_model(usage.total)
    shown.add(audit.parts.chart(parts), *map(Paragraph, facts))
    if sessions and len(usage.lines) > 1:
        shown.add(usage_rows.ranking(usage, sessions, adds_up=False))
    shown.add(*views.what_to_do(audit, advised))
    return shown


def _what_is_left(audit: Audit, advised: int) -> Iterator[str]:
    more = len(audit.advice[advised:])
    advice = f"{plural(more, 'more piece')} of advice, " * bool(more)
    bound = "≥ marks a lower bound. " * audit.usage.total.falls_short
    yield f"{bound}te audit --all has {advice}each part's lines, and what is left out."


def to_json(audit: Audit) -> dict[str, Any]:
    past, held = audit.replay, audit.hold
    unseen = not past.results and audit.parts.unknown_requests > 0
    return {
        "version": VERSION,
        **audit.period.to_json(),
        "partial": audit.partial,
        "total": audit.known_total,
        **usage_data.bounds(audit.usage.total),
        **weights.to_json(audit.usage.weights, audit.usage.total.by_model),
        "weighted": audit.usage.total.summary()["weighted"],
        "model_weights": weights.model_weights(audit.usage.total.by_tariff),
        "sessions": len(audit.usage.sessions),
        "requests": audit.requests,
        "requests_without_transcript": audit.parts.unknown_requests,
        "subagents_without_transcript": audit.bill.unseen_agents,
        "requests_with_unknown_usage": audit.usage.total.tokens.unknown,
        "advice": [
            {
                "why": each.why,
                "action": each.action,
                "avoids": round(each.avoids),
                "share": round(each.share, 6),
                "estimate": True,
            }
            for each in audit.advice
        ],
        "odd_rows": dict(audit.bill.odd_rows.most_common()),
        "parts": [_part(audit, part) for part in audit.parts.ranked],
        "remainder": _part(audit, audit.parts.remainder),
        "subagents_by_type": {
            "estimate": True,
            **views.agent_figures(audit.agent_types),
            "tokens": audit.subagents.tokens,
            "in_no_transcript": audit.of_unseen_agents,
            "types": [
                {"type": each.name or None, **views.agent_figures([each])}
                for each in audit.agent_types
            ],
        },
        "largest_unfiltered": [_output(audit, output) for output in past.largest],
        "compression": {
            "estimate": True,
            "results": past.results,
            "bytes": None if unseen else past.bytes,
            "eligible_bytes": None if unseen else past.eligible_bytes,
            "avoidable_bytes": None if unseen else past.avoidable.total(),
            "avoidable": views.avoidable_share(audit).to_json(),
            "avoidable_bytes_by_family": dict(past.avoidable.most_common()),
            "effective_tokens_carried": None if unseen else round(past.carried_tokens),
            "reasons": dict(past.reasons.most_common()),
        },
        "cold_cache_hold": {
            "estimate": True,
            "on": held.on,
            "min_tokens": held.min_tokens,
            "prompts": held.prompts,
            "rewritten": round(held.rewritten),
            "avoidable": round(held.avoidable),
            "action": advice.HOLD,
        },
        "notes": views.all_notes(audit),
    }


def _part(audit: Audit, part: Part) -> dict[str, Any]:
    def line(each: Line) -> dict[str, Any]:
        return {
            "kind": each.account[1],
            "name": each.account[2],
            "tokens": each.tokens,
            "weighted": round(each.weighted, 2),
            "count": each.count,
            "action": advice.action(audit.advice, each.account),
            "estimate": part.about.estimate,
        }

    return audit.parts.to_json(part) | {
        "action": audit.action(part),
        "lines": [*map(line, part.lines)],
    }


def _output(audit: Audit, output: Output) -> dict[str, Any]:
    result = output.result
    return {
        "kind": result.kind,
        "name": result.name,
        "session": output.session,
        "tool_use_id": result.id,
        "time": output.time,
        "bytes": result.bytes,
        "reason": result.reason,
        "avoidable_bytes": result.avoidable,
        "later_requests": output.requests,
        "tokens": round(output.cost),
        "estimate": True,
        "action": advice.action(audit.advice, (TOOL_OUTPUT, result.kind, result.name)),
    }
