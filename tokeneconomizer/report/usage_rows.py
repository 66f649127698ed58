"""The rows of `te usage --by`, for people."""

from tokeneconomizer.base.text import plural
from tokeneconomizer.claude import models
from tokeneconomizer.report import projects, usage_text
from tokeneconomizer.report.table import UNKNOWN, WIDTH, DataTable, cut, percent, top_rows
from tokeneconomizer.report.usage import TIME_VIEWS, UsageLine, UsageReport

MOST_ROWS = 20  # of a ranking, unless all are asked for
_HEADINGS = {"week": "Week of", "block": "5 hours from"}
_NARROWEST_LABEL, _WIDEST_PROJECT = 14, 16
_MARKS = {"inactive": "*", "partly": "+"}


def table(report: UsageReport, *, whole: bool = False, unknown_agents: int = 0) -> DataTable | None:
    if report.view is None:
        return None
    if report.view in TIME_VIEWS:
        return _over_time(report)
    made = ranking(report, len(report.lines) if whole else MOST_ROWS)
    if unknown_agents:
        name = f"{plural(unknown_agents, 'subagent')} with no transcript"
        made.add(name, *[UNKNOWN] * (len(made.headers) - 1))
    return made


def ranking(report: UsageReport, top: int, *, adds_up: bool = True) -> DataTable:
    """The dearest rows first. Those of sessions must have been described."""
    view, prices = str(report.view), report.prices
    headers = [view.title(), "Weight" if view == "model" else "Requests"]
    if view == "session":
        headers = ["Session", "Date", "Project", "Title"]

    def figures(*lines: UsageLine) -> list[str]:
        share = percent(report.share(*lines))
        used = usage_text.briefly if view == "session" else usage_text.effective  # for the title
        return [used(*lines), share, *[usage_text.cost(*lines)] * bool(prices)]

    made = DataTable(
        [*headers, "Effective", "Share", *([f"Cost {prices.currency}"] if prices else [])]
    )
    made.cut, blanks = (2, 3) if view == "session" else (), [""] * (len(headers) - 1)
    named = labels(report)
    ranked = [*report.lines.items()][: None if adds_up else top]
    filled = [(name, line) for name, line in ranked if line.effective or line.is_lower_bound]
    for place, (name, lines) in enumerate(top_rows(filled, top)):
        cells = [name, *blanks] if place == top else _leading(report, name, named[name])
        made.add(*cells, *figures(*lines))
    made.footer = ["Total", *blanks, *figures(report.total)] if adds_up else None
    return made


def _leading(report: UsageReport, name: str, label: str) -> list[object]:
    line = report.lines[name]
    if report.view == "session":
        about = line.details
        # Where all sessions are alike, a mark on each says nothing.
        is_marked = len(report.activity) > 1 or about["plugin"] == "partly"
        mark = _MARKS.get(about["plugin"], "") * is_marked
        return [
            about["short_id"],
            about["date"],
            cut(label, _WIDEST_PROJECT),
            f"{mark} {about['title']}".strip(),
        ]
    if report.view != "model":
        return [label, line.tokens.requests]
    if not (line.by_model and line.effective):
        return [label, "-"]
    assumed = "" if models.named(name).weight else "~"
    return [label, f"{assumed}{line.weighted / line.effective:.3g}"]


def labels(report: UsageReport) -> dict[str, str]:
    if report.view == "session":
        return {name: line.details.get("project_name", "") for name, line in report.lines.items()}
    if report.view == "project":
        return projects.project_names(report.lines)
    return projects.distinct_names(
        report.lines, models.short_name if report.view == "model" else str
    )


def _over_time(report: UsageReport) -> DataTable:
    view = str(report.view)
    headers = [_HEADINGS.get(view, view.title()), *usage_text.KINDS.values(), "Effective"]

    def figures(line: UsageLine) -> list[str]:
        priced = [usage_text.cost(line)] * bool(report.prices)
        return [*usage_text.counts(line), usage_text.effective(line), *priced]

    def label(name: str, line: UsageLine) -> str:
        is_block = view == "block" and name[:1].isdigit()
        mark = "*" if line.details.get("partial") else ""
        return (name[:16].replace("T", " ") if is_block else name) + mark

    if report.prices:
        headers.append(f"Cost {report.prices.currency}")
    rows = [[label(name, line), *figures(line)] for name, line in report.lines.items()]
    total = ["Total", *figures(report.total)]
    if report.prices and WIDTH - sum(len(cell) + 2 for cell in total[1:]) < _NARROWEST_LABEL:
        for row in (headers, total, *rows):
            del row[-2]  # There is no room for both, so the cost replaces the effective tokens.
    return DataTable(headers, [*rows], total)
