"""An audit as tables and sentences, which the terminal and the page both show."""

from collections.abc import Iterator
from statistics import median

from tokeneconomizer.base.text import plural
from tokeneconomizer.claude.transcript import prefix
from tokeneconomizer.cost import results, trace
from tokeneconomizer.cost.tally import PINGS
from tokeneconomizer.report import usage_text
from tokeneconomizer.report.audit.result import AgentType, Audit, AuditLine, Part
from tokeneconomizer.report.document import Block, Chart, Command, Paragraph
from tokeneconomizer.report.table import TOO_FEW, UNKNOWN, DataTable, Rate, top_rows
from tokeneconomizer.report.tuning import odd_rows

_FROM_TRANSCRIPTS = (trace.PREFIX, trace.TOOL_OUTPUT, trace.READS, trace.LOOPS)
_WITH_OUTPUT = (trace.OUTPUT, trace.SUBAGENTS)  # Placeholder counts leave these too low.
_ALWAYS_SHOWN = (*_FROM_TRANSCRIPTS, trace.REWRITES, trace.SUBAGENTS)
_PREFIX_TITLES = {
    prefix.TOOL: "Prefix: tool schemas",
    prefix.SERVER: "Prefix: MCP servers",
    prefix.SKILL: "Prefix: skills",
    prefix.MEMORY: "Prefix: CLAUDE.md",
    prefix.SYSTEM: "Prefix: other",
}


def title(audit: Audit) -> str:
    return f"Audit, {audit.period}" + ": PARTIAL" * audit.partial


def total(audit: Audit) -> str:
    return usage_text.at_least(audit.total, audit.usage.total.is_lower_bound)


def answer(audit: Audit) -> str:
    first = [part for part in audit.parts[:3] if part.tokens and audit.share(part.tokens).value]
    most = ", ".join(f"{p.about.title.lower()} ({audit.share(p.tokens).value:.0%})" for p in first)
    return f"You used {total(audit)} effective tokens" + (f", most on {most}." if most else ".")


def what_to_do(audit: Audit) -> Iterator[Block]:
    if not audit.advice:
        yield Paragraph("No command or setting that is left to try would avoid much of it.")
    for rank, each in enumerate(audit.advice, 1):
        share = audit.share(each.avoids).value
        worth = f"~{each.avoids:,.0f} effective tokens" + (f" ({share:.1%})" if share else "")
        yield Command(f"{rank}. Would avoid {worth}. {each.why}", each.action)


def is_unknown(audit: Audit, part: Part) -> bool:
    """No usage was reported, or nothing was found and not every transcript could be looked at."""
    if audit.known_total is None:
        return True
    return part.key in _FROM_TRANSCRIPTS and not part.tokens and audit.unknown_requests > 0


def ranking(audit: Audit) -> Chart:
    footer = ["Total", total(audit), ""]
    chart = Chart(DataTable(["Where tokens went", "Effective", "Share"], [], footer), [])
    shown = [part for part in audit.parts if part.tokens or part.key in _ALWAYS_SHOWN]
    for part in (*shown, audit.remainder):
        # The remainder takes up the rounding, so that the column adds up as it is printed.
        rest = round(audit.total) - sum(part.tokens for part in shown)
        tokens = rest if part is audit.remainder else part.tokens
        share = audit.share(tokens).value
        figure = _figure(tokens, part.about.estimate)
        if tokens and part.key in _WITH_OUTPUT and audit.usage.total.tokens.placeholders:
            figure = f"≥{figure}"
        percent = "-" if share is None else f"{share:.1%}"
        if is_unknown(audit, part):
            figure, percent = UNKNOWN, "-"
        chart.add(tokens, part.about.title, figure, percent)
    return chart


def details(audit: Audit) -> Iterator[Chart]:
    for part in audit.parts:
        if part.key == trace.PREFIX:
            for kind in dict.fromkeys(line.kind for line in part.lines):
                lines = [line for line in part.lines if line.kind == kind]
                yield _lines(_PREFIX_TITLES[kind], part, lines, audit.top)
        elif part.lines and part.key == trace.SUBAGENTS:
            yield _agent_types(audit)
        elif part.lines and part.key not in (trace.OUTPUT, PINGS):
            yield _lines(part.about.title, part, part.lines, audit.top)


def agent_models(audit: Audit) -> Chart:
    return _lines("Subagents by model", audit.subagents, audit.subagents.lines, audit.top)


def agent_figures(types: list[AgentType]) -> dict[str, int | None]:
    sizes = [size for each in types for size in each.first_requests]
    sums = ("start", "results", "output", "tokens")
    return {
        "agents": len(sizes),
        "median_first_request": round(median(sizes)) if sizes else None,
        **{name: sum(getattr(each, name) for each in types) for name in sums},
    }


def _agent_types(audit: Audit) -> Chart:
    def cells(types: list[AgentType]) -> list[object]:
        figures = agent_figures(types)
        parts = (_figure(figures[name] or 0, True) for name in ("start", "results", "output"))
        return [figures["agents"], *parts]

    headers = ["Subagents", "Agents", "Start", "Results", "Output", "Effective"]
    chart = Chart(DataTable(headers), [])
    named = [(each.name or f"{UNKNOWN} type", each) for each in audit.agent_types]
    for name, some in top_rows(named, audit.top):
        tokens = sum(each.tokens for each in some)
        chart.add(tokens, name, *cells(some), tokens)
    if unseen := audit.of_unseen_agents:
        chart.add(unseen, "in no transcript", *[UNKNOWN] * 4, unseen)
    if len(named) > 1:
        chart.table.footer = ["All", *cells(audit.agent_types), audit.subagents.tokens]
    return chart


def largest(audit: Audit) -> Chart:
    headers = ["Largest unfiltered output", "Session", "Bytes", "Times sent"]
    chart = Chart(DataTable(headers), [])
    for output in audit.replay.largest:
        name, size = _name(output.result.kind, output.result.name), output.result.bytes
        chart.add(size, name, output.session[:8], size, output.requests)
    return chart


def avoidable_share(audit: Audit) -> Rate:
    past = audit.replay
    return Rate(past.avoidable.total(), past.bytes, past.results)


def compression(audit: Audit) -> str:
    past = audit.replay
    if not past.results:
        unseen = "unknown without the transcripts"
        return f"Compression: {unseen if audit.unknown_requests else 'no tool output to try'}."
    said = (
        f"Compression would have avoided {past.avoidable.total():,} of {past.bytes:,} bytes of "
        f"tool output: {avoidable_share(audit)}. Eligible for a filter: {past.eligible_bytes:,}."
    )
    if past.avoidable:
        most = ", ".join(f"{name} {size:,}" for name, size in past.avoidable.most_common(3))
        said += (
            f" Most from {most}. Carrying those bytes cost ~{past.carried_tokens:,.0f} effective "
            "tokens. That is not a saving: Claude may have read some originals back."
        )
    if count := past.reasons[results.ALREADY]:
        said += f" Already compressed, and not counted: {plural(count, 'result')}."
    if count := past.reasons[results.CUT]:
        said += f" Cut short by the host, so not tried: {plural(count, 'result')}."
    return said


def hold(audit: Audit) -> str:
    held = audit.hold
    if audit.known_total is None:
        return "What the cold-cache hold would have stopped is unknown without usage."
    large = f"with {held.min_tokens:,} tokens or more of context"
    if not held.prompts:
        return f"The cold-cache hold would have stopped nothing: no prompt came too late {large}."
    return (
        f"The cold-cache hold would have stopped {plural(held.prompts, 'prompt')} {large}, whose "
        f"rewrites cost ~{held.rewritten:,.0f} effective tokens. /clear at each would have avoided "
        f"~{held.avoidable:,.0f} of that, before any relearning. "
        f"It is {'on' if held.on else 'off'}."
    )


def notes(audit: Audit) -> Iterator[str]:
    if not audit.read_all:
        yield "PARTIAL: there was no time to read every transcript. Run it in a terminal."
    if audit.total:
        too_few = f": {TOO_FEW}" * (audit.share(0).value is None)
        yield f"~ marks an estimate. Shares are of the total (n={audit.requests:,}{too_few})."
        yield f"Effective tokens = {audit.usage.formula}."
        yield (
            "The remainder is the host's reminders, and growth of the context that nothing in a "
            "transcript explains. Subagents are counted whole; other parts are the main agent's."
        )
    if size := agent_figures(audit.agent_types)["median_first_request"]:
        yield f"Start is writing and carrying an agent's first request (median {size:,} tokens)."
    if audit.advice:
        yield (
            "The advice is estimated with the model's behaviour held fixed, and is no saving: "
            "te ab measures that. Its figures overlap."
        )
    yield from odd_rows(audit.bill.odd_rows)
    if audit.unknown_requests:
        why = "transcript is deleted" if audit.read_all else "transcript was not read"
        yield (
            f"What the context held is unknown for {plural(audit.unknown_requests, 'request')}, "
            f"whose {why}."
        )
    lines = (line for part in audit.parts for line in part.lines)
    if any((line.kind, line.name) == trace.NOT_ITEMISED for line in lines):
        yield (
            "Some transcripts do not record tool schemas. There the prefix is taken from the "
            "size of the first request, and what it holds is unknown."
        )
    for warning in usage_text.warnings(audit.usage):
        yield warning.replace("--all-sessions", "te usage --all-sessions")


def _lines(heading: str, part: Part, lines: list[AuditLine], top: int) -> Chart:
    about = part.about
    chart = Chart(DataTable([heading, about.counts, "Effective"]), [])
    for name, some in top_rows([(_name(line.kind, line.name), line) for line in lines], top):
        tokens, is_rest = sum(line.tokens for line in some), len(chart.values) == top
        chart.add(tokens, name, "" if is_rest else some[0].count, _figure(tokens, about.estimate))
    return chart


def _name(kind: str, name: str) -> str:
    return f"Bash: {name}" if kind == trace.COMMAND else name or UNKNOWN


def _figure(tokens: float, estimate: bool) -> str:
    return f"{'~' * (estimate and tokens > 0)}{tokens:,.0f}"
