"""`te session` for people."""

from collections import defaultdict
from collections.abc import Iterator

from tokeneconomizer.cost.session import SessionCost
from tokeneconomizer.cost.trace import PREFIX
from tokeneconomizer.governor.timing import FOLD, SUMMARY
from tokeneconomizer.ledger import weights
from tokeneconomizer.report import projects
from tokeneconomizer.report.document import Levels, ReportDocument, Title
from tokeneconomizer.report.periods import Zone
from tokeneconomizer.report.session.result import VERSION, SessionReport
from tokeneconomizer.report.table import UNKNOWN, DataTable
from tokeneconomizer.report.usage import UsageLine
from tokeneconomizer.report.usage_text import effective, requests

_REQUESTS_NAMED = 3


def none_yet() -> ReportDocument:
    shown = ReportDocument({"version": VERSION, "session": None})
    shown.say("There is no session yet. One shows here after Claude's first reply.")
    return shown


def document(report: SessionReport) -> ReportDocument:
    shown, cost = ReportDocument(report.to_json()), report.cost
    shown.say(_answer(report))
    title = Title(
        name(cost, report.project, report.usage.period.zone) + ": PARTIAL" * report.partial
    )
    shown.add(title, chart(cost, "Context in tokens, request by request"))
    if cost.compactions or cost.recalls:
        shown.say(_compactions(cost))
    if count := report.pings.tokens.requests:
        price = effective(report.pings)
        shown.say(f"Pings to keep the cache warm: {count:,}, for {price} effective tokens.")
    if report.items:
        shown.add(_items(report))
    if cost.misses:
        shown.add(_misses(cost))
    if report.subagents:
        shown.add(_subagents(report))
    if any(report.receipt.total):
        shown.add(report.receipt.table())
    shown.notes(_notes(report))
    return shown


def name(cost: SessionCost, project: str, zone: Zone) -> str:
    began = [f"{zone.at(request.time):%Y-%m-%d %H:%M}" for request in cost.requests[:1]]
    return ", ".join(
        filter(None, [f"Session {cost.id[:8]}", projects.folder_name(project), *began])
    )


def chart(cost: SessionCost, title: str) -> Levels:
    sizes = [request.context for request in cost.requests]
    marks = {"prompt": cost.prompts}
    for method in (FOLD, SUMMARY):
        marks[method] = {place for place, used in cost.compactions.items() if used == method}
    marks |= {"recall": {*cost.recalls}, "cache miss": {*cost.misses}}
    marks["ping"] = {place for place, request in enumerate(cost.requests) if request.pings}
    return Levels(title, sizes, ("request 1", f"{len(sizes):,}" * (len(sizes) > 1)), marks)


def _answer(report: SessionReport) -> str:
    used = effective(report.total).replace(UNKNOWN, "an unknown number of")
    used = f"{used} effective tokens in this session's {requests(report.total, report.pings)}"
    if report.plugin == "inactive":
        return f"You used {used}. The plugin was inactive in it."
    return report.receipt.sentence(used)


def _compactions(cost: SessionCost) -> str:
    methods = [*cost.compactions.values()]
    counts = methods.count(FOLD), methods.count(SUMMARY), cost.recalls.total()
    return "Folds: {:,}. Summaries by a model: {:,}. Recalls: {:,}.".format(*counts)


def _items(report: SessionReport) -> DataTable:
    table = DataTable(["Costliest items", "After request", "Tokens", "Times sent", "Effective"])
    for label, each in report.items:
        joined = "-" if each.item.account[0] == PREFIX else each.joined
        table.add(label, joined, f"~{each.item.tokens:,.0f}", each.requests, f"~{each.cost:,.0f}")
    return table


def _misses(cost: SessionCost) -> DataTable:
    by_cause, misses = defaultdict(list), cost.misses
    for place in sorted(misses, key=lambda each: -misses[each].rewritten):
        by_cause[misses[place].cause].append(place)
    table = DataTable(["Cache misses", "Times", "Largest at request", "Effective"])
    costs = {c: sum(cost.rewrite_cost(misses[p]) for p in own) for c, own in by_cause.items()}
    for cause, places in sorted(by_cause.items(), key=lambda each: -costs[each[0]]):
        largest = ", ".join(f"#{place + 1}" for place in places[:_REQUESTS_NAMED])
        table.add(cause, len(places), largest, f"~{costs[cause]:,.0f}")
    return table


def _subagents(report: SessionReport) -> DataTable:
    def figures(lines: list[UsageLine]) -> tuple[int, str]:
        return sum(line.tokens.requests for line in lines), effective(*lines)

    table = DataTable(["Subagent", "Model", "After request", "Requests", "Effective"])
    agents, lines = list(report.subagents), list(report.subagents.values())
    short = projects.distinct_names(agents, lambda agent: agent[:8])
    for agent, line in zip(agents[: report.top], lines, strict=False):
        models = ", ".join(model or UNKNOWN for model in sorted(line.by_model))
        table.add(short[agent], models, report.started_after(agent), *figures([line]))
    if rest := lines[report.top :]:
        table.add(f"{len(rest):,} more", "", "", *figures(rest))
    if len(lines) > 1:
        table.footer = ["All", "", "", *figures(lines)]
    return table


def _notes(report: SessionReport) -> Iterator[str]:
    if report.items:
        yield (
            "~ marks an estimate. An item's cost is that of sending it with each request until "
            "it left the context. Writing it, and cache misses, are not in that."
        )
    if not report.cost.requests:
        yield "There is no chart: no request of the main agent has a known size."
    if not report.read_in_time:
        yield "PARTIAL: there was no time to read the transcript. Run it in a terminal."
    elif not report.cost.path:
        yield (
            "The transcript is deleted or unreadable, so what the context held is unknown, and "
            "only the prompts, compactions and recalls that the plugin recorded are marked."
        )
    if report.subagents:
        yield "The chart and the items are the main agent's. The total includes the subagents."
    if report.total.is_lower_bound:
        yield "≥ marks a lower bound: the host did not log every count in full."
    if any(report.receipt.total):
        yield report.receipt.caveat
    yield f"Effective tokens = {weights.formula(report.usage.weights, report.total.by_model)}."
    yield from report.usage.coverage.warnings()
