"""`te usage` for people."""

from collections import Counter
from collections.abc import Iterator

from tokeneconomizer.base.outcomes import ASKED_A_LOCAL_MODEL
from tokeneconomizer.base.text import plural, rounded
from tokeneconomizer.claude import models
from tokeneconomizer.ledger.tokens import INJECTED_OVERHEAD, SEPARATE_OVERHEAD
from tokeneconomizer.local import mode
from tokeneconomizer.report.document import Block, Paragraph, ReportDocument, Title
from tokeneconomizer.report.receipt import Receipt
from tokeneconomizer.report.table import UNKNOWN, DataTable
from tokeneconomizer.report.usage import UsageLine, UsageReport, falls_short

KINDS = {
    "input": "Input",
    "cache_read": "Cache read",
    "cache_write": "Cache write",
    "output": "Output",
}
_OVERHEAD = {"router_tokens": "local answers", "spiral_judge_tokens": "loop judge"}
_MODELS_NAMED = 3
_FOR_MONEY = "For money, give a price file, such as LiteLLM's: te usage --prices FILE"


def document(
    report: UsageReport, rows: DataTable | None, forecast: str = "", unknown_agents: int = 0
) -> ReportDocument:
    """`rows` are those of its view. `forecast` opens it where the plugin has hardly run."""
    shown, total = ReportDocument(), report.total
    shown.say(forecast)
    if report.receipt and (total.by_model or any(report.receipt.total)):
        shown.say(opening(report, report.receipt))
        if any(report.receipt.total) and total.tokens.requests and not rows:
            shown.add(report.receipt.table())
    shown.add(Title(f"Usage, {report.period}" + ": PARTIAL" * (not report.coverage.complete)))
    if not (total.by_model or report.prompts or report.tool_bytes.results):
        shown.say("No usage in this period.")
    elif rows:
        shown.add(rows)
    else:
        shown.add(_totals(report), Paragraph(scope(report)))
        shown.add(*map(Paragraph, (by_model(total), *money(report))))
        shown.add(*_outcomes(report))
        shown.add(*_tool_output(report))
        if total.tokens.all:
            shown.say("Next: te usage --by session shows where, and te audit what to change.")
    hint = [_FOR_MONEY] if total.tokens.all and not (report.prices or rows) else []
    shown.notes([*unseen_agents(unknown_agents), *notes(report), *hint])
    return shown


def opening(report: UsageReport, receipt: Receipt) -> str:
    used, count = f"{used_in_words(report.total)} effective tokens", len(report.sessions)
    if report.unseen and not report.total.tokens.requests:
        return f"You used {used}, since Claude Code kept no transcript."
    if report.activity["inactive"] == count and not any(receipt.total):
        return f"You used {used} in {plural(count, 'session')} without the plugin."
    return receipt.sentence(used)


def used_in_words(line: UsageLine) -> str:
    return effective(line).replace(UNKNOWN, "an unknown number of")


def by_model(total: UsageLine) -> str:
    """Which models the cost went to, where they weigh differently."""
    if not total.mixes_weights:
        return ""
    lines = total.split(lambda model: models.short_name(model) or UNKNOWN)
    (first, dearest), *others = [*lines.items()][:_MODELS_NAMED]
    if not others:
        return ""
    shares = ", ".join(f"{name} {_of(line.weighted, total.weighted)}" for name, line in others)
    return (
        f"{first} was {_of(dearest.weighted, total.weighted)} of the cost, with "
        f"{_of(dearest.effective, total.effective)} of the tokens. Then came {shares}."
    )


def _of(part: float, whole: float) -> str:
    return f"{part / whole:.0%}" if part >= whole / 100 > 0 else "under 1%"


def money(report: UsageReport) -> Iterator[str]:
    if report.prices:
        yield f"Cost: {cost(report.total)} {report.prices.currency}"
    if count := report.sessions_with_usd:
        whole = len(report.sessions)
        which = f", for {count:,} of {plural(whole, 'session')}" if count < whole else ""
        yield f"Claude Code's own estimate, from when you last left: {hosts_usd(report)}{which}."


def hosts_usd(report: UsageReport) -> str:
    return f"{report.hosts_usd:,.2f} USD" if report.hosts_usd >= 0.005 else "under 0.01 USD"


def unseen_agents(count: int) -> Iterator[str]:
    if count:
        yield (
            f"What {plural(count, 'subagent')} used is unknown, since no transcript has it. It is "
            "left out, unless Claude Code's totals have it among the main agent's side requests."
        )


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


def counts(line: UsageLine) -> list[str]:
    """By KINDS."""
    tokens = line.tokens
    is_short = line.falls_short and tokens.unknown > 0
    *inputs, _ = (at_least(getattr(tokens, name), is_short) for name in KINDS)
    return [*inputs, at_least(tokens.output, line.falls_short)]


def effective(*lines: UsageLine) -> str:
    return at_least(sum(n.effective for n in lines), falls_short(*lines))


def briefly(*lines: UsageLine) -> str:
    """`effective`, rounded."""
    tokens, is_short = sum(n.effective for n in lines), falls_short(*lines)
    return UNKNOWN if is_short and not tokens else "≥" * is_short + rounded(tokens)


def cost(*lines: UsageLine) -> str:
    costs = [each for line in lines for each in line.costs.values()]
    is_short = None in costs or falls_short(*lines) or any(line.has_unsized for line in lines)
    return at_least(sum(each or 0 for each in costs), is_short, ",.2f")


def _totals(report: UsageReport) -> DataTable:
    total, overhead = report.total, report.total.overhead
    table = DataTable(["Tokens", "Count", ""], footer=["Effective tokens", effective(total), ""])
    short, long = total.tokens.cache_write_5m, total.tokens.cache_write_1h
    lifetimes = f"5-minute {short:,}, 1-hour {long:,}" if short and long else ""
    details = {"Cache write": lifetimes or ("1-hour" if long else "5-minute" if short else "")}
    for name, count in zip(KINDS.values(), counts(total), strict=True):
        table.add(name, count, details.get(name, ""))
    shares = [
        f"{name} {at_least(overhead.tokens[key], overhead.unknown[key] > 0)}"
        for key, name in _OVERHEAD.items()
        if overhead.known(key) != 0
    ]
    if shares:
        own = sum(overhead.tokens[key] for key in SEPARATE_OVERHEAD)
        is_short = any(overhead.unknown[key] for key in SEPARATE_OVERHEAD)
        table.add("Plugin overhead", at_least(own, is_short), ", ".join(shares))
    injected = overhead.known(INJECTED_OVERHEAD)
    if injected != 0:
        shown = UNKNOWN if injected is None else f"~{rounded(injected)}"
        table.add("Injected text", shown, "estimate; already counted above")
    return table


def _outcomes(report: UsageReport) -> Iterator[Block]:
    """They tell of routing, and so are for those who route."""
    has_routed = any(reason in ASKED_A_LOCAL_MODEL for _, reason in report.prompts)
    if not (report.prompts and (has_routed or mode.current() in ("shadow", "hard"))):
        return
    footer = ["All", sum(report.prompts.values()), ""]
    table = DataTable(["Outcome", "Prompts", "Reasons"], footer=footer)
    for outcome, count in report.outcomes.items():
        reasons = Counter(
            {r: n for (o, r), n in report.prompts.items() if (o or "none") == outcome}
        )
        listed = (f"{reason or 'none'} {n:,}" for reason, n in reasons.most_common())
        if count:
            table.add(outcome, count, ", ".join(listed))
    yield table


def _tool_output(report: UsageReport) -> Iterator[Block]:
    sizes = report.tool_bytes
    if not (sizes.eligible or sizes.read_back):
        return
    table = DataTable(
        ["Tool output", "Bytes", ""],
        footer=["Bytes avoided", sizes.avoided, f"of all: {report.interception}"],
    )
    whole = at_least(sizes.all, sizes.unknown > 0)
    table.add("All", whole, f"{plural(sizes.results, 'result')}, as the host would send them")
    for row in (
        ("Eligible", sizes.eligible, "a filter could take it"),
        ("Intercepted", sizes.intercepted, "a filter did replace it"),
        ("Read back", sizes.read_back, "saved originals that Claude then read"),
    ):
        if row[1]:
            table.add(*row)
    yield table


def notes(report: UsageReport) -> Iterator[str]:
    """How to read the figures, and all that they leave out."""
    total, activity, count = report.total, report.activity, len(report.sessions)
    if total.tokens.all:
        yield f"Effective tokens = {report.formula}."
    if total.mixes_weights:
        yield total.legend
    if report.unlisted.effective:
        yield (
            f"{report.unlisted.effective:,.0f} effective tokens are summaries, side requests and "
            "unlogged output, which only the host's running totals list."
        )
    if any(line.details.get("partial") for line in report.lines.values()):
        yield f"* marks a partial {report.view}: the period cuts it, or it is not over yet."
    marked = report.view == "session"
    if 0 < (inactive := activity["inactive"]) < count:
        share = f"{inactive:,} of {plural(count, 'session')}"
        yield f"The plugin was inactive in {share}{' (*)' * marked}. Their tokens are counted."
    if late := activity["partly"]:
        yield f"The plugin started late in {plural(late, 'session')}{' (+)' * marked}."
    if receipt := report.receipt:
        if not receipt.complete:
            yield "What was avoided is PARTIAL: some sessions are still to be worked out."
        if any(receipt.total):
            yield receipt.caveat
    if unpriced := sorted(model or UNKNOWN for model, cost in total.costs.items() if cost is None):
        yield f"The cost is unknown for {', '.join(unpriced)}: your price file lacks a price."
    if total.has_unsized:
        yield "The cost is a lower bound: unlisted requests may be due a long-context price."
    yield from warnings(report)


def warnings(report: UsageReport) -> Iterator[str]:
    """What makes the figures incomplete."""
    yield from report.coverage.warnings()
    total = report.total
    if report.unseen:
        yield (
            f"The tokens of {plural(len(report.unseen), 'session')} are unknown, and left out: "
            "Claude Code kept no transcript."
        )
    is_marked = any(line.falls_short for line in (total, *report.lines.values()))
    if is_marked and (placeholders := total.tokens.placeholders):
        yield (
            f"≥ marks a lower bound: for {placeholders:,} of "
            f"{plural(total.tokens.requests, 'request')}, the host logged only a placeholder "
            "output count."
        )
    counted = {
        "Requests with unknown usage: {:,}. ≥ marks a lower bound.": (
            total.tokens.unknown - total.unseen
        ),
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
