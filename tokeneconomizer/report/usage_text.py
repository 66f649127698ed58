"""`te usage` for people."""

import re
from collections import Counter
from collections.abc import Iterator

from tokeneconomizer.base.text import plural
from tokeneconomizer.ledger.tokens import INJECTED_OVERHEAD, SEPARATE_OVERHEAD
from tokeneconomizer.report import projects
from tokeneconomizer.report.document import Block, Paragraph, ReportDocument, Title
from tokeneconomizer.report.receipt import Receipt
from tokeneconomizer.report.table import UNKNOWN, WIDTH, DataTable
from tokeneconomizer.report.usage import UsageLine, UsageReport

_KINDS = {
    "input": "Input",
    "cache_read": "Cache read",
    "cache_write": "Cache write",
    "output": "Output",
}
_OVERHEAD = {"router_tokens": "router", "spiral_judge_tokens": "spiral judge"}
_VIEW_HEADINGS = {"week": "Week of", "block": "5 hours from"}
_NARROWEST_LABEL = 14
_MARKS = {"inactive": "*", "partly": "+"}


def document(report: UsageReport) -> ReportDocument:
    shown = ReportDocument()
    if report.receipt and (report.total.by_model or any(report.receipt.total)):
        shown.say(opening(report, report.receipt))
        if any(report.receipt.total) and not report.view:
            shown.add(report.receipt.table())
    shown.add(Title(f"Usage, {report.period}" + ": PARTIAL" * (not report.coverage.complete)))
    if not (report.total.by_model or report.prompts or report.tool_bytes.results):
        shown.say("No usage in this period.")
    elif report.view:
        shown.add(_view(report))
    else:
        shown.add(*_totals(report))
        shown.add(_outcomes(report))
        shown.add(_tool_output(report))
    shown.notes(notes(report))
    return shown


def opening(report: UsageReport, receipt: Receipt) -> str:
    used = effective(report.total).replace(UNKNOWN, "an unknown number of")
    return receipt.sentence(f"{used} effective tokens")


def at_least(count: float, unknown: bool, form: str = ",.0f") -> str:
    """A sum that lacks some of its parts is a lower bound. One that lacks them all is unknown."""
    if unknown and not count:
        return UNKNOWN
    return f"{'≥' * unknown}{count:{form}}"


def scope(report: UsageReport) -> str:
    made = requests(report.total, report.pings)
    return f"{made} in {plural(len(report.sessions), 'session')}"


def requests(total: UsageLine, pings: UsageLine) -> str:
    """`total` has the pings too."""
    count = pings.tokens.requests
    own = plural(total.tokens.requests - count, "request")
    return f"{own} and {plural(count, 'ping')}" if count else own


def _counts(line: UsageLine) -> list[str]:
    tokens = line.tokens
    *inputs, _ = (at_least(getattr(tokens, name), tokens.unknown > 0) for name in _KINDS)
    return [*inputs, at_least(tokens.output, tokens.is_lower_bound)]


def effective(*lines: UsageLine) -> str:
    return at_least(sum(n.effective for n in lines), any(n.is_lower_bound for n in lines))


def cost(*lines: UsageLine) -> str:
    costs = [each for line in lines for each in line.costs.values()]
    is_short = any(line.tokens.is_lower_bound or line.has_unsized for line in lines)
    return at_least(sum(each or 0 for each in costs), None in costs or is_short, ",.2f")


def _totals(report: UsageReport) -> list[Block]:
    total, overhead = report.total, report.total.overhead
    table = DataTable(["Tokens", "Count", ""], footer=["Effective tokens", effective(total), ""])
    short, long = total.tokens.cache_write_5m, total.tokens.cache_write_1h
    details = {"Cache write": f"5-minute {short:,}, 1-hour {long:,}"} if short or long else {}
    for name, count in zip(_KINDS.values(), _counts(total), strict=True):
        table.add(name, count, details.get(name, ""))
    shares = (
        f"{name} {at_least(overhead.tokens[key], overhead.unknown[key] > 0)}"
        for key, name in _OVERHEAD.items()
    )
    own = sum(overhead.tokens[key] for key in SEPARATE_OVERHEAD)
    is_short = any(overhead.unknown[key] for key in SEPARATE_OVERHEAD)
    table.add("Plugin overhead", at_least(own, is_short), ", ".join(shares))
    injected = overhead.known(INJECTED_OVERHEAD)
    if injected != 0:
        shown = UNKNOWN if injected is None else f"~{injected:,}"
        table.add("Injected text", shown, "estimate; already counted above")
    price = [Paragraph(f"Cost: {cost(total)} {report.prices.currency}")] if report.prices else []
    return [table, Paragraph(scope(report)), *price]


def _outcomes(report: UsageReport) -> Block:
    if not report.prompts:
        return Paragraph("Prompts: none recorded by the plugin.")
    table = DataTable(
        ["Outcome", "Prompts", "Reasons"], footer=["All", sum(report.prompts.values()), ""]
    )
    for outcome, count in report.outcomes.items():
        reasons = Counter(
            {r: n for (o, r), n in report.prompts.items() if (o or "none") == outcome}
        )
        listed = (f"{reason or 'none'} {n:,}" for reason, n in reasons.most_common())
        table.add(outcome, count, ", ".join(listed))
    return table


def _tool_output(report: UsageReport) -> Block:
    sizes = report.tool_bytes
    if not sizes.results:
        return Paragraph("Tool output: none recorded by the plugin.")
    table = DataTable(
        ["Tool output", "Bytes", ""],
        footer=["Bytes avoided", sizes.avoided, f"of all: {report.interception}"],
    )
    whole = at_least(sizes.all, sizes.unknown > 0)
    table.add("All", whole, f"{plural(sizes.results, 'result')}, as the host would send them")
    table.add("Eligible", sizes.eligible, "a filter could take it")
    table.add("Intercepted", sizes.intercepted, "a filter did replace it")
    table.add("Read back", sizes.read_back, "saved originals that Claude then read")
    return table


def _view(report: UsageReport) -> DataTable:
    view = str(report.view)
    headers = [_VIEW_HEADINGS.get(view, view.title()), *_KINDS.values(), "Effective"]

    def figures(line: UsageLine) -> list[str]:
        return [*_counts(line), effective(line), *[cost(line)] * bool(report.prices)]

    if report.prices:
        headers.append(f"Cost {report.prices.currency}")
    rows = {name: figures(line) for name, line in report.lines.items()}
    total = figures(report.total)
    room = WIDTH - sum(len(cell) + 2 for cell in total)
    if report.prices and room < _NARROWEST_LABEL:
        for row in (headers, total, *rows.values()):
            del row[-2]  # There is no room for both, so the cost replaces the effective tokens.
    whole = DataTable(headers, [[name, *row] for name, row in rows.items()], ["Total", *total])
    labels = _labels(report, cramped=max(map(len, whole.text(None).split("\n"))) > WIDTH)
    return DataTable(headers, [[labels[name], *row] for name, row in rows.items()], whole.footer)


def _labels(report: UsageReport, *, cramped: bool) -> dict[str, str]:
    def shorten(name: str) -> str:
        if report.view == "session":
            return name[:8]
        if report.view == "model" and cramped:
            return re.sub(r"^claude-|-\d{8}$", "", name)
        if report.view == "block" and name[:1].isdigit():
            return name[:16].replace("T", " ")
        return name

    if report.view == "project":
        return projects.project_names(report.lines)
    labels = projects.distinct_names(report.lines, shorten)
    for name, line in report.lines.items():
        labels[name] += _MARKS.get(line.details.get("plugin", ""), "")
        labels[name] += "*" * line.details.get("partial", False)
        if project := line.details.get("project"):
            labels[name] += f" {projects.folder_name(project)}"
    return labels


def notes(report: UsageReport) -> Iterator[str]:
    """How to read the figures, and all that they leave out."""
    total, activity = report.total, report.activity
    if total.by_model:
        yield f"Effective tokens = {report.formula}."
    if report.unlisted.all:
        yield (
            f"{report.unlisted.all:,} of these tokens are from summaries and side requests, "
            "which only the host's running totals list."
        )
    if any(line.details.get("partial") for line in report.lines.values()):
        yield f"* marks a partial {report.view}: the period cuts it, or it is not over yet."
    marked = report.view == "session"
    if count := activity["inactive"]:
        share = f"{count:,} of {plural(len(report.sessions), 'session')}"
        yield f"The plugin was inactive in {share}{' (*)' * marked}. Their tokens are counted."
    if count := activity["partly"]:
        yield f"The plugin started late in {plural(count, 'session')}{' (+)' * marked}."
    if receipt := report.receipt:
        if not receipt.complete:
            yield "What was avoided is PARTIAL: some sessions are still to be worked out."
        if any(receipt.total):
            yield receipt.caveat
        elif total.by_model:
            yield "te tune estimates what the plugin would have avoided."
    if unpriced := sorted(model or UNKNOWN for model, cost in total.costs.items() if cost is None):
        yield f"The cost is unknown for {', '.join(unpriced)}: your price file lacks a price."
    if total.has_unsized:
        yield "The cost is a lower bound: unlisted requests may be due a long-context price."
    yield from warnings(report)


def warnings(report: UsageReport) -> Iterator[str]:
    """What makes the figures incomplete."""
    yield from report.coverage.warnings()
    total = report.total
    if placeholders := total.tokens.placeholders:
        yield (
            f"Output and totals are lower bounds (≥): for {placeholders:,} of "
            f"{plural(total.tokens.requests, 'request')}, the host logged only a placeholder "
            "output count."
        )
    counted = {
        "Requests with unknown usage: {:,}. ≥ marks a lower bound.": total.tokens.unknown,
        "Unknown overhead counts: {:,}.": sum(total.overhead.unknown.values()),
        "Tool results of unknown size: {:,}.": report.tool_bytes.unknown,
        "Prompts whose outcome this version cannot explain: {:,}.": report.unexplained,
        "Unreadable transcript rows left out: {:,}.": report.unreadable,
        "Forks of an unseen session, whose compaction is unknown: {:,}.": report.unreconciled,
        "Records left out, as their session id is no UUID: {:,}. --all-sessions counts them.": (
            report.left_out
        ),
    }
    yield from (text.format(count) for text, count in counted.items() if count)
    yield from report.health.warnings()
