"""A document as one HTML page. It has no script, and loads nothing."""

import html
from collections.abc import Iterable, Sequence
from importlib import resources

from tokeneconomizer.base.text import printable, rounded
from tokeneconomizer.report import document as doc
from tokeneconomizer.report.projects import without_home
from tokeneconomizer.report.table import DataTable

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_MOST_COLUMNS = 400


def render(document: doc.ReportDocument, title: str) -> str:
    style = resources.files(__package__).joinpath("page.css").read_text("utf-8")
    return (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<link rel="icon" href="data:,">\n'
        f"<title>TokenEconomizer: {_text(title)}</title>\n<style>\n{style}</style>\n</head>\n"
        f"<body>\n<main>\n{_blocks(document.blocks())}\n</main>\n</body>\n</html>\n"
    )


def _blocks(blocks: Iterable[doc.Block], width: str = "wide") -> str:
    return "\n".join(_block(block, width) for block in blocks)


def _block(block: doc.Block, width: str) -> str:
    match block:
        case doc.Title(text):
            return f"<h1>{_text(text)}</h1>"
        case doc.Heading(text):
            return f"<h2>{_text(text)}</h2>"
        case doc.Paragraph(text, style=style):
            return (f'<p class="{_text(style)}">' if style else "<p>") + f"{_text(text)}</p>"
        case doc.Notes(items):
            listed = "".join(f"<li>{_text(item)}</li>\n" for item in items)
            return f'<ul class="muted">\n{listed}</ul>'
        case doc.Command(lead, line):
            return f"<p>{_text(lead)} {line and f'<code>{_text(line)}</code>'}</p>"
        case doc.Listing(lines):
            return "<section><pre>" + "\n".join(map(_text, lines)) + "</pre></section>"
        case DataTable():
            return _table(block, [], "plain")
        case doc.Chart(table, values):
            return _table(table, values, width) if values else ""
        case doc.Columns():
            return _columns(block)
        case doc.Levels():
            return _levels(block) if block.values else ""
        case doc.Group(layout, blocks):
            if layout == "card":
                return _card(_blocks(blocks, width))
            return f'<div class="grid {_text(layout)}">\n{_blocks(blocks, "narrow")}\n</div>'


def _card(inside: str) -> str:
    return f"<section>{inside}</section>"


def _table(table: DataTable, values: Sequence[float], width: str) -> str:
    """With `values`, each name has a bar beside it or under it."""
    most, figures = max(values, default=0) or 1, table.figures()

    def row(tag: str, first: str, cells: Sequence[str]) -> str:
        rest = (
            f'<{tag} class="{"figure" if figure else "words"}">{_text(cell)}</{tag}>'
            for cell, figure in zip(cells[1:], figures[1:], strict=True)
        )
        return f"<tr><{tag}>{first}</{tag}>{''.join(rest)}</tr>"

    rows = [row("th", f"<h2>{_text(table.headers[0])}</h2>", table.headers)]
    for number, cells in enumerate(table.cells()):
        name = _text(cells[0])
        if number < len(values):
            bar = f'<i style="width:{100 * max(values[number], 0) / most:.2f}%"></i>'
            name = f'<div class="bar"><span>{name}</span><span>{bar}</span></div>'
        line = row("td", name, cells)
        rows.append(line if number < len(table.rows) else f"<tfoot>{line}</tfoot>")
    return f'<section class="{width}"><table>\n' + "\n".join(rows) + "\n</table></section>"


def _columns(chart: doc.Columns) -> str:
    labels, most = list(map(_text, chart.stacks)), max(map(sum, chart.stacks.values()))
    columns = []
    for label, stack in zip(labels, chart.stacks.values(), strict=True):
        bars = "".join(
            f'<i class="k{kind}" style="height:{100 * value / most:.2f}%"></i>'
            for kind, value in enumerate(stack)
            if value
        )
        columns.append(f'<div title="{label}: {sum(stack):,.0f}">{bars}</div>')
    legend = "".join(
        f'<span><i class="k{kind}"></i>{_text(name)}</span>'
        for kind, name in enumerate(chart.series)
        if any(stack[kind] for stack in chart.stacks.values())
    )
    described = f"{_text(chart.measure)} from {labels[0]} to {labels[-1]}"
    return _card(
        f"<h2>{_text(chart.title)}</h2>"
        f'<div class="axis"><span></span><span class="legend">{legend}</span></div>'
        f'<div class="levels">{_scale(chart.measure, rounded(most))}'
        f'<div class="days" role="img" aria-label="{described}">{"".join(columns)}</div>'
        f"{_ends(labels[0], 'Day', labels[-1])}</div>"
    )


def _scale(name: str, top: str) -> str:
    """The axis that runs up."""
    ticks = f"<span><span>{_text(top)}</span><span>0</span></span>"
    return f'<span class="scale"><em>{_text(name)}</em>{ticks}</span>'


def _ends(first: str, name: str, last: str) -> str:
    """The axis that runs across. Its texts are escaped already."""
    labels = f"<span>{first}</span><em>{name}</em><span>{last}</span>"
    return f'<span></span><div class="axis">{labels}</div>'


def _levels(chart: doc.Levels) -> str:
    count = min(len(chart.values), _MOST_COLUMNS)
    heights, marks = chart.columns(count)
    outline = "".join(f"V{100 - 100 * height:.1f}h1" for height in heights)
    first, last = map(_text, chart.ends)
    rows = [
        f"{_scale(chart.axes[1], chart.top_label)}"
        f'<svg viewBox="0 0 {count} 100" preserveAspectRatio="none" role="img" '
        f'aria-label="{_text(chart.title)}"><path d="M0 100{outline}V100"/></svg>'
    ]
    for kind, (name, marked) in enumerate(marks.items()):
        if marked:
            dots = "".join(f'<i style="left:{100 * n / count:.1f}%"></i>' for n in marked)
            rows.append(f'<span>{_text(name)}</span><div class="marks m{kind}">{dots}</div>')
    rows.append(_ends(first, _text(chart.axes[0]), last))
    return _card(f'<h2>{_text(chart.title)}</h2><div class="levels">{"".join(rows)}</div>')


def _text(text: str) -> str:
    return html.escape(printable(without_home(text)))
