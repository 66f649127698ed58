import html

import pytest

from tokeneconomizer.report import document as doc
from tokeneconomizer.report import page
from tokeneconomizer.report.table import DataTable

HOSTILE = '"<b>[x](y)\x1b[2J'
TABLE = DataTable([HOSTILE, HOSTILE], [[HOSTILE, HOSTILE]], [HOSTILE, HOSTILE])
PROSE = [
    doc.Title(HOSTILE),
    doc.Heading(HOSTILE),
    doc.Paragraph(HOSTILE),
    doc.Paragraph(HOSTILE, wrap=False, style="red"),
    doc.Notes([HOSTILE]),
    doc.Command(HOSTILE, ""),
    TABLE,
    doc.Chart(TABLE, [1]),
    doc.Columns(HOSTILE, HOSTILE, [HOSTILE], {HOSTILE: [1]}),
    doc.Group("card", [doc.Paragraph(HOSTILE)]),
]
CODE = [doc.Command("Run:", HOSTILE), doc.Listing([HOSTILE])]


def of(*blocks):
    document = doc.ReportDocument()
    document.add(*blocks)
    return document


@pytest.mark.parametrize("block", PROSE + CODE, ids=lambda block: type(block).__name__)
def test_text_stays_text_in_every_rendering(block):
    text, markdown, source = of(block).text(), of(block).markdown(), page.render(of(block), HOSTILE)
    assert "\x1b" not in text + markdown + source
    assert '"<b>[x](y)' in text
    assert "<b>" not in source and html.escape('"<b>[x](y)') in source.partition("<main>")[2]
    if any(block is prose for prose in PROSE):
        assert markdown.count("<b>") == markdown.count(r"\<b>\[x\](y)") > 0


def test_code_cannot_close_its_fence_nor_prose_start_a_heading():
    assert of(doc.Listing(["```", "# x"])).markdown() == "````\n```\n# x\n````"
    assert of(doc.Paragraph("# x"), doc.Notes(["> y"])).markdown() == "\\# x\n\n- \\> y"


def test_blocks_added_together_stand_together_and_empty_ones_leave_no_gap():
    document = of(doc.Title("Week"))
    document.add(
        doc.Chart(DataTable(["Day", "n"], [["Mon", 1200]]), [1200]), doc.Paragraph("1 day")
    )
    document.notes([])
    document.add(doc.Command("Then:", "te trim"), doc.Listing(["+a", " b"], diff=True))
    assert document.text(lambda text, style: f"<{style}>{text}") == (
        "<bold>Week\n\nDay      n\n---  -----\nMon  1,200\n1 day\n\nThen:\n  te trim\n<green>+a\n b"
    )
    assert document.markdown() == (
        "# Week\n\n| Day | n |\n| --- | ---: |\n| Mon | 1,200 |\n\n1 day\n\n"
        "Then:\n\n```\nte trim\n```\n\n```\n+a\n b\n```"
    )
