"""`te report`: the audit as one HTML page. It has no script, and loads nothing."""

import html
from collections.abc import Iterator
from datetime import date, timedelta
from importlib import resources

from tokeneconomizer.base.text import printable
from tokeneconomizer.ledger.tokens import Tokens, effective
from tokeneconomizer.report.audit import views
from tokeneconomizer.report.audit.result import Audit
from tokeneconomizer.report.audit.views import Chart
from tokeneconomizer.report.table import Table
from tokeneconomizer.report.usage import UsageReport
from tokeneconomizer.report.usage_text import at_least, scope

VIEWS = ("day", "project", "branch", "model")

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_KINDS = ("Cache read", "Cache write", "Input", "Output", "Overhead")
_MOST_DAYS = 180


def render(audit: Audit, usage: dict[str, UsageReport]) -> str:
    """`usage` has a report for each of VIEWS."""
    style = resources.files(__package__).joinpath("page.css").read_text("utf-8")
    body = "\n".join(_body(audit, usage))
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<link rel="icon" href="data:,">\n'
        f"<title>TokenEconomizer: {_text(views.title(audit))}</title>\n"
        f"<style>\n{style}</style>\n</head>\n<body>\n<main>\n{body}\n</main>\n</body>\n</html>\n"
    )


def _body(audit: Audit, usage: dict[str, UsageReport]) -> Iterator[str]:
    yield f'<p class="muted">TokenEconomizer · {_text(views.title(audit))}</p>'
    if audit.total or audit.requests:
        yield f"<h1>{_text(views.total(audit))} effective tokens</h1>"
        yield f'<p class="muted">{scope(audit.usage)}. ~ marks an estimate.</p>'
        yield _chart(views.ranking(audit))
        yield '<div class="grid">'
        yield _days(usage["day"])
        command = views.hold_command(audit)
        yield (
            "<section><h2>What would have helped</h2>"
            f"<p>{_text(views.hold(audit))} {f'<code>{command}</code>' * bool(command)}</p>"
            f"<p>{_text(views.compression(audit))}</p></section>"
        )
        yield "</div>"
        yield from map(_chart, (*views.details(audit), views.largest(audit)))
        yield '<div class="grid thirds">'
        yield from (_chart(_by(usage[view], audit.top), "narrow") for view in VIEWS[1:])
        yield "</div>"
    else:
        yield "<h1>No usage in this period</h1>"
    yield '<ul class="muted">'
    yield from (f"<li>{_text(note)}</li>" for note in views.notes(audit))
    yield "</ul>"


def _by(report: UsageReport, top: int) -> Chart:
    chart = Chart(Table([f"By {report.view}", "Requests", "Effective"]), [])
    rows = [(name, line.tokens, line.effective) for name, line in report.lines.items()]
    if rest := rows[top:]:
        used = sum((row[1] for row in rest), Tokens())
        rows[top:] = [(f"{len(rest):,} more", used, sum(row[2] for row in rest))]
    for name, used, tokens in rows:
        chart.table.add(name, used.requests, at_least(tokens, used.unknown > 0))
        chart.values.append(tokens)
    return chart


def _chart(chart: Chart, width: str = "wide") -> str:
    """The table, with a bar beside each name or under it."""
    if not chart.values:
        return ""
    table, most = chart.table, max(chart.values) or 1
    figures = table.figures()

    def row(tag: str, first: str, cells: list[str]) -> str:
        rest = (
            f'<{tag} class="{"figure" if figure else "words"}">{_text(cell)}</{tag}>'
            for cell, figure in zip(cells[1:], figures[1:], strict=True)
        )
        return f"<tr><{tag}>{first}</{tag}>{''.join(rest)}</tr>"

    rows = [row("th", f"<h2>{_text(table.headers[0])}</h2>", list(table.headers))]
    for number, cells in enumerate(table.cells()):
        if number == len(chart.values):
            rows.append(f"<tfoot>{row('td', _text(cells[0]), cells)}</tfoot>")
            break
        bar = f'<i style="width:{100 * chart.values[number] / most:.2f}%"></i>'
        name = f'<div class="bar"><span>{_text(cells[0])}</span><span>{bar}</span></div>'
        rows.append(row("td", name, cells))
    return f'<section class="{width}"><table>\n' + "\n".join(rows) + "\n</table></section>"


def _days(report: UsageReport) -> str:
    if not report.lines:
        return ""
    last = date.fromisoformat(max(report.lines))
    span = (last - date.fromisoformat(min(report.lines))).days + 1
    days = [str(last - timedelta(days=n)) for n in reversed(range(min(span, _MOST_DAYS)))]
    stacks = {day: _stack(report, day) for day in days}
    most = max(map(sum, stacks.values()))
    columns = []
    for day, stack in stacks.items():
        blocks = "".join(
            f'<i class="k{kind}" style="height:{100 * tokens / most:.2f}%"></i>'
            for kind, tokens in enumerate(stack)
            if tokens
        )
        columns.append(f'<div title="{day}: {sum(stack):,.0f}">{blocks}</div>')
    legend = "".join(
        f'<span><i class="k{kind}"></i>{name}</span>'
        for kind, name in enumerate(_KINDS)
        if any(stack[kind] for stack in stacks.values())
    )
    cut = f", the last {_MOST_DAYS}" * (span > _MOST_DAYS)
    return (
        f"<section><h2>Effective tokens by day{cut}</h2>"
        f'<div class="axis"><span>{most:,.0f}</span><span class="legend">{legend}</span></div>'
        f'<div class="days" role="img" aria-label="Effective tokens from {days[0]} to {days[-1]}">'
        f"{''.join(columns)}</div>"
        f'<div class="axis"><span>{days[0]}</span><span>{days[-1]}</span></div></section>'
    )


def _stack(report: UsageReport, day: str) -> list[float]:
    """The day's effective tokens, by _KINDS."""
    if day not in report.lines:
        return [0.0] * len(_KINDS)
    line, weights = report.lines[day], report.weights
    used = line.tokens
    kinds = (
        Tokens(cache_read=used.cache_read),
        Tokens(cache_write_5m=used.cache_write_5m, cache_write_1h=used.cache_write_1h),
        Tokens(input=used.input),
        Tokens(output=used.output),
    )
    overhead = effective(Tokens(), weights, line.overhead.tokens)
    return [*(effective(kind, weights) for kind in kinds), overhead]


def _text(text: str) -> str:
    return html.escape(printable(text))
