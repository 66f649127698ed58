"""`te session` for people."""

from collections import defaultdict
from collections.abc import Iterator

from tokeneconomizer.claude import models
from tokeneconomizer.cost.prompts import PromptCost
from tokeneconomizer.cost.session import SessionCost
from tokeneconomizer.cost.trace import PREFIX
from tokeneconomizer.governor.timing import FOLD, SUMMARY
from tokeneconomizer.ledger import weights
from tokeneconomizer.report import projects
from tokeneconomizer.report.document import Levels, Paragraph, ReportDocument, Title
from tokeneconomizer.report.parts import figure
from tokeneconomizer.report.periods import Zone
from tokeneconomizer.report.session.result import VERSION, SessionReport
from tokeneconomizer.report.table import UNKNOWN, DataTable, percent, top_rows
from tokeneconomizer.report.usage import UsageLine
from tokeneconomizer.report.usage_text import by_model, effective, money, requests, used_in_words

_REQUESTS_NAMED = 3
_PARTS_SHOWN = 5
_LEAST_ITEM = 0.01  # of the total. A smaller item explains nothing.


def none_yet() -> ReportDocument:
    shown = ReportDocument({"version": VERSION, "session": None})
    shown.say("There is no session yet. One shows here after Claude's first reply.")
    return shown


def document(report: SessionReport, *, whole: bool = False) -> ReportDocument:
    shown, cost = ReportDocument(report.to_json()), report.cost
    shown.say(_answer(report))
    title = Title(
        name(cost, report.total.details["project_name"], report.usage.period.zone)
        + ": PARTIAL" * report.partial
    )
    facts = report.total.details["title"], by_model(report.total), *money(report.usage)
    shown.add(title, *map(Paragraph, facts))
    shown.add(chart(cost, "Context in tokens, request by request"))
    if cost.compactions or cost.recalls:
        shown.say(_compactions(cost))
    if count := report.pings.tokens.requests:
        price = effective(report.pings)
        shown.say(f"Pings to keep the cache warm: {count:,}, for {price} effective tokens.")
    if report.prompts:
        shown.add(_prompts(report, len(report.prompts) if whole else report.top))
    shown.add(report.parts.chart(None if whole else _PARTS_SHOWN))
    if (items := _items(report, 0 if whole else _LEAST_ITEM)).rows:
        shown.add(items)
    if cost.misses:
        shown.add(_misses(cost))
    if report.subagents:
        shown.add(_subagents(report, len(report.subagents) if whole else report.top))
    if any(report.receipt.total) and not report.usage.unseen:
        shown.add(report.receipt.table())
    shown.notes(_notes(report))
    return shown


def name(cost: SessionCost, project: str, zone: Zone) -> str:
    began = [f"{zone.at(request.time):%Y-%m-%d %H:%M}" for request in cost.requests[:1]]
    return ", ".join(filter(None, [f"Session {cost.id[:8]}", project, *began]))


def chart(cost: SessionCost, title: str) -> Levels:
    sizes = [request.context for request in cost.requests]
    marks = {"prompt": cost.prompts}
    for method in (FOLD, SUMMARY):
        marks[method] = {place for place, used in cost.compactions.items() if used == method}
    marks |= {"recall": {*cost.recalls}, "cache miss": {*cost.misses}}
    marks["ping"] = {place for place, request in enumerate(cost.requests) if request.pings}
    ends = "request 1", f"{len(sizes):,}" * (len(sizes) > 1)
    return Levels(title, sizes, ends, marks, axes=("Requests", "Context, tokens"))


def _answer(report: SessionReport) -> str:
    used = used_in_words(report.total)
    if report.usage.unseen:
        return f"You used {used} effective tokens: Claude Code kept no transcript of this session."
    made = requests(report.total, report.pings)
    used = f"{used} effective tokens in {made} of session {report.total.details['short_id']}"
    if report.plugin == "inactive":
        return f"You used {used}. The plugin was inactive in it."
    return report.receipt.sentence(used)


def _compactions(cost: SessionCost) -> str:
    methods = [*cost.compactions.values()]
    counts = methods.count(FOLD), methods.count(SUMMARY), cost.recalls.total()
    named = zip(("Folds", "Summaries by a model", "Recalls"), counts, strict=True)
    return " ".join(f"{name}: {count:,}." for name, count in named if count)


def _prompts(report: SessionReport, top: int) -> DataTable:
    def figures(costs: list[PromptCost]) -> list[object]:
        counts = [(each.requests, each.agents, each.misses) for each in costs]
        share = sum(each.weighted for each in costs) / (report.total.weighted or 1)
        tokens = round(sum(each.effective for each in costs))
        return [
            *(sum(column) or "" for column in zip(*counts, strict=True)),
            tokens,
            percent(share),
        ]

    headers = ["#", "Prompt", "Requests", "Agents", "Misses", "Effective", "Share"]
    table, rest = DataTable(headers, cut=[1]), report.besides_prompts
    numbered = [(words, (number, each)) for number, (words, each) in enumerate(report.prompts, 1)]
    numbered.sort(key=lambda each: -each[1][1].weighted)
    for place, (words, some) in enumerate(top_rows(numbered, top)):
        number = "" if place == top else some[0][0]
        table.add(number, words or UNKNOWN, *figures([each for _, each in some]))
    if rest.effective:
        table.add("", "No prompt", *figures([rest]))
    counts = figures([rest, *(each for _, each in report.prompts)])[:-2]
    table.footer = ["", "Total", *counts, effective(report.total), ""]
    table.drop_empty_columns()
    return table


def _items(report: SessionReport, least_share: float) -> DataTable:
    table = DataTable(["Costliest items", "After request", "Tokens", "Times sent", "Effective"])
    for label, each in report.items:
        joined = "-" if each.item.account[0] == PREFIX else each.joined
        if each.cost >= least_share * report.total.effective:
            table.add(label, joined, figure(each.item.tokens), each.requests, figure(each.cost))
    return table


def _misses(cost: SessionCost) -> DataTable:
    by_cause, misses = defaultdict(list), cost.misses
    for place in sorted(misses, key=lambda each: -misses[each].rewritten):
        by_cause[misses[place].cause].append(place)
    table = DataTable(["Cache misses", "Times", "Largest at request", "Effective"])
    costs = {c: sum(cost.rewrite_cost(misses[p]) for p in own) for c, own in by_cause.items()}
    for cause, places in sorted(by_cause.items(), key=lambda each: -costs[each[0]]):
        largest = ", ".join(f"#{place + 1}" for place in places[:_REQUESTS_NAMED])
        table.add(cause, len(places), largest, figure(costs[cause]))
    return table


def _subagents(report: SessionReport, top: int) -> DataTable:
    def figures(lines: list[UsageLine]) -> tuple[int, str]:
        return sum(line.tokens.requests for line in lines), effective(*lines)

    table = DataTable(["Subagent", "Model", "After request", "Requests", "Effective"])
    lines, short = (
        [*report.subagents.values()],
        projects.distinct_names(report.subagents, lambda a: a[:8]),
    )
    for place, (agent, some) in enumerate(top_rows([*report.subagents.items()], top)):
        if place == top:
            table.add(agent, "", "", *figures(some))
        else:
            used = ", ".join(some[0].split(lambda model: models.short_name(model) or UNKNOWN))
            table.add(short[agent], used, report.started_after(agent), *figures(some))
    if len(lines) > 1:
        table.footer = ["All", "", "", *figures(lines)]
    return table


def _notes(report: SessionReport) -> Iterator[str]:
    if report.items:
        yield (
            "~ marks an estimate. An item's cost is that of sending it with each request until "
            "it left the context. Writing it, and cache misses, are not in that."
        )
    if report.usage.unseen:
        return
    if report.prompts and report.besides_prompts.effective:
        yield "Summaries, side requests and what came before the first prompt belong to no prompt."
    yield from report.parts.notes()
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
    if report.total.falls_short:
        yield "≥ marks a lower bound: the host did not log every count in full."
    if any(report.receipt.total):
        yield report.receipt.caveat
    yield f"Effective tokens = {weights.formula(report.usage.weights, report.total.by_model)}."
    if report.total.mixes_weights:
        yield report.total.legend
    yield from report.usage.coverage.warnings()
