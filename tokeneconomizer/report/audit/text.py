"""`te audit` in a terminal, and as JSON."""

from dataclasses import asdict
from typing import Any

from tokeneconomizer.cost.outputs import Output
from tokeneconomizer.cost.trace import TOOL_OUTPUT
from tokeneconomizer.ledger import weights
from tokeneconomizer.report import usage_data
from tokeneconomizer.report.audit import advice, views
from tokeneconomizer.report.audit.result import Audit, Part
from tokeneconomizer.report.document import Paragraph, ReportDocument, Title
from tokeneconomizer.report.usage_text import scope

VERSION = 1


def document(audit: Audit) -> ReportDocument:
    shown = ReportDocument(to_json(audit))
    title = Title(views.title(audit))
    if audit.total or audit.requests:
        shown.add(title, Paragraph(views.answer(audit)))
        shown.add(views.ranking(audit), Paragraph(scope(audit.usage)))
        for block in views.what_to_do(audit):
            shown.add(block)
        for chart in (*views.details(audit), views.largest(audit)):
            shown.add(chart)
        shown.say(views.compression(audit))
        shown.say(views.hold(audit))
    else:
        shown.add(title)
        shown.say("No usage in this period.")
    shown.notes(views.notes(audit))
    return shown


def to_json(audit: Audit) -> dict[str, Any]:
    past, held = audit.replay, audit.hold
    unseen = not past.results and audit.unknown_requests > 0
    return {
        "version": VERSION,
        **audit.period.to_json(),
        "partial": audit.partial,
        "total": audit.known_total,
        **usage_data.bounds(audit.usage.total),
        **weights.to_json(audit.usage.weights, audit.usage.total.by_model),
        "sessions": len(audit.usage.sessions),
        "requests": audit.requests,
        "requests_without_transcript": audit.unknown_requests,
        "requests_with_unknown_usage": audit.usage.total.tokens.unknown,
        "advice": [
            {"why": each.why, "action": each.action, "avoids": round(each.avoids), "estimate": True}
            for each in audit.advice
        ],
        "odd_rows": dict(audit.bill.odd_rows.most_common()),
        "parts": [_part(audit, part) for part in audit.parts],
        "remainder": _part(audit, audit.remainder),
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
        "notes": list(views.notes(audit)),
    }


def _part(audit: Audit, part: Part) -> dict[str, Any]:
    about, unknown = part.about, views.is_unknown(audit, part)
    return {
        "part": part.key,
        "name": about.title,
        "tokens": part.tokens,
        "estimate": about.estimate,
        "unknown": unknown,
        "share": None if unknown else audit.share(part.tokens).to_json(),
        "action": about.action,
        "lines": [asdict(line) | {"estimate": about.estimate} for line in part.lines],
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
