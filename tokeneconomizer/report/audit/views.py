"""An audit as tables and sentences, which the terminal and the page both show."""

from collections.abc import Iterator
from statistics import median

from tokeneconomizer.base.text import plural, rounded
from tokeneconomizer.claude.transcript import prefix
from tokeneconomizer.cost import trace
from tokeneconomizer.cost.tally import PINGS
from tokeneconomizer.report import usage_text
from tokeneconomizer.report.audit.result import AgentType, Audit
from tokeneconomizer.report.document import Block, Chart, Command, Paragraph
from tokeneconomizer.report.parts import Line, Part, figure, label
from tokeneconomizer.report.table import TOO_FEW, UNKNOWN, DataTable, Rate, top_rows
from tokeneconomizer.report.tuning import odd_rows

_PREFIX_TITLES = {
    prefix.TOOL: "Prefix: tool schemas",
    prefix.SERVER: "Prefix: MCP servers",
    prefix.SKILL: "Prefix: skills",
    prefix.MEMORY: "Prefix: CLAUDE.md",
    prefix.SYSTEM: "Prefix: other",
}


def title(audit: Audit) -> str:
    return f"Audit, {audit.period}" + ": PARTIAL" * audit.partial


def answer(audit: Audit) -> str:
    shares = ((part, audit.parts.share(part.weighted).value) for part in audit.parts.ranked[:3])
    most = ", ".join(f"{part.about.title.lower()} ({share:.0%})" for part, share in shares if share)
    used = f"You used {usage_text.used_in_words(audit.usage.total)} effective tokens"
    return used + (f", most on {most}." if most else ".")


def what_to_do(audit: Audit, most: int | None = None) -> Iterator[Block]:
    if not audit.advice:
        yield Paragraph("No command or setting that is left to try would avoid much of it.")
    for rank, each in enumerate(audit.advice[:most], 1):
        yield Command(f"{rank}. {each.why}", each.action)


def details(audit: Audit) -> Iterator[Chart]:
    for part in audit.parts.ranked:
        if part.key == trace.PREFIX:
            for kind in dict.fromkeys(line.account[1] for line in part.lines):
                lines = [line for line in part.lines if line.account[1] == kind]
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
        parts = (figure(figures[name] or 0) for name in ("start", "results", "output"))
        return [figures["agents"], *parts]

    headers = ["Subagents", "Agents", "Start", "Results", "Output", "Effective"]
    chart = Chart(DataTable(headers), [])
    named = [(each.name or f"{UNKNOWN} type", each) for each in audit.agent_types]
    for name, some in top_rows(named, audit.top):
        tokens = sum(each.tokens for each in some)
        chart.add(tokens, name, *cells(some), rounded(tokens))
    if unseen := audit.of_unseen_agents:
        chart.add(unseen, "in no transcript", *[UNKNOWN] * 4, rounded(unseen))
    if len(named) > 1:
        chart.table.footer = ["All", *cells(audit.agent_types), rounded(audit.subagents.tokens)]
    return chart


def largest(audit: Audit) -> Chart:
    headers = ["Largest unfiltered output", "Session", "Bytes", "Times sent"]
    chart = Chart(DataTable(headers), [])
    for output in audit.replay.largest:
        name, size = label(output.result.kind, output.result.name), output.result.bytes
        chart.add(size, name, output.session[:8], size, output.requests)
    return chart


def avoidable_share(audit: Audit) -> Rate:
    past = audit.replay
    return Rate(past.avoidable.total(), past.bytes, past.results)


def compression(audit: Audit) -> str:
    past = audit.replay
    if not past.results:
        unseen = "unknown without the transcripts"
        return (
            f"Compression: {unseen if audit.parts.unknown_requests else 'no tool output to try'}."
        )
    said = (
        f"Compression would have avoided {past.avoidable.total():,} of {past.bytes:,} bytes of "
        f"tool output: {avoidable_share(audit)}. Eligible for a filter: {past.eligible_bytes:,}."
    )
    if past.avoidable:
        most = ", ".join(f"{name} {size:,}" for name, size in past.avoidable.most_common(3))
        said += (
            f" Most from {most}. Carrying those bytes cost ~{rounded(past.carried_tokens)} "
            "effective tokens. That is not a saving: Claude may have read some originals back."
        )
    if count := past.reasons[trace.ALREADY]:
        said += f" Already compressed, and not counted: {plural(count, 'result')}."
    if count := past.reasons[trace.CUT]:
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
        f"rewrites cost ~{rounded(held.rewritten)} effective tokens. /clear at each would have "
        f"avoided ~{rounded(held.avoidable)} of that, before any relearning. "
        f"It is {'on' if held.on else 'off'}."
    )


def notes(audit: Audit) -> Iterator[str]:
    """Those without which a figure would mislead."""
    if not audit.read_all:
        yield "PARTIAL: there was no time to read every transcript. Run it in a terminal."
    yield from audit.usage.coverage.warnings()
    if audit.total:
        too_few = f": {TOO_FEW}" * (audit.parts.share(0).value is None)
        advice = " The gains are estimates too, and overlap." if audit.advice else ""
        sample = f"n={audit.requests:,}{too_few}"
        yield f"Shares are of the cost ({sample}). ~ marks an estimate.{advice}"
        yield f"Effective tokens = {audit.usage.formula}."
    if audit.usage.total.mixes_weights:
        yield audit.usage.total.legend
    yield from audit.parts.notes()
    if count := audit.parts.unknown_requests:
        why = "transcript is deleted" if audit.read_all else "transcript was not read"
        yield f"What the context held is unknown for {plural(count, 'request')}, whose {why}."


def further_notes(audit: Audit) -> Iterator[str]:
    if audit.total:
        yield (
            "The remainder is the host's reminders, and growth of the context that nothing in a "
            "transcript explains. Subagents are counted whole; other parts are the main agent's."
        )
    if size := agent_figures(audit.agent_types)["median_first_request"]:
        yield f"Start is writing and carrying an agent's first request (median {size:,} tokens)."
    if audit.advice:
        yield "The advice holds the model's behaviour fixed. te ab measures a saving."
    yield from odd_rows(audit.bill.odd_rows)
    lines = (line for part in audit.parts.ranked for line in part.lines)
    if any(line.account[1:] == trace.NOT_ITEMISED for line in lines):
        yield (
            "Some transcripts do not record tool schemas. There the prefix is taken from the "
            "size of the first request, and what it holds is unknown."
        )
    for warning in usage_text.warnings(audit.usage):
        yield warning.replace("--all-sessions", "te usage --all-sessions")


def all_notes(audit: Audit) -> list[str]:
    return [*dict.fromkeys((*notes(audit), *further_notes(audit)))]


def _lines(heading: str, part: Part, lines: list[Line], top: int) -> Chart:
    about = part.about
    chart = Chart(DataTable([heading, about.counts, "Effective"]), [])
    for name, some in top_rows([(line.label, line) for line in lines if line.tokens], top):
        tokens, is_rest = sum(line.tokens for line in some), len(chart.values) == top
        count, weighted = "" if is_rest else some[0].count, sum(line.weighted for line in some)
        chart.add(weighted, name, count, figure(tokens, estimate=about.estimate))
    return chart
