import html

import pytest

from tokeneconomizer.report import document as doc
from tokeneconomizer.report import page
from tokeneconomizer.report.table import DataTable

HOSTILE = '"<b>[x](y)\x1b[2J'
TABLE = DataTable([HOSTILE, HOSTILE], [[HOSTILE, HOSTILE]], [HOSTILE, HOSTILE])
EVERYWHERE = [
    doc.Heading(HOSTILE),
    doc.Paragraph(HOSTILE),
    doc.Paragraph(HOSTILE, wrap=False, style="red"),
    doc.Notes([HOSTILE]),
    TABLE,
]
IN_A_TERMINAL = [
    *EVERYWHERE,
    doc.Title(HOSTILE),
    doc.Command(HOSTILE, ""),
    doc.Command("Run:", HOSTILE),
    doc.Listing([HOSTILE]),
    doc.Chart(TABLE, [1]),
]
PAGE_ONLY = [
    doc.Columns(HOSTILE, HOSTILE, [HOSTILE], {HOSTILE: [1]}),
    doc.Group("card", [doc.Paragraph(HOSTILE)]),
]


def kind(block):
    return type(block).__name__


def of(*blocks):
    document = doc.ReportDocument()
    document.add(*blocks)
    return document


@pytest.mark.parametrize("block", IN_A_TERMINAL + PAGE_ONLY, ids=kind)
def test_text_stays_text_on_a_page(block):
    source = page.render(of(block), HOSTILE)
    assert "\x1b" not in source
    assert "<b>" not in source and html.escape('"<b>[x](y)') in source.partition("<main>")[2]


@pytest.mark.parametrize("block", IN_A_TERMINAL, ids=kind)
def test_text_stays_text_in_a_terminal(block):
    text = of(block).text()
    assert "\x1b" not in text and '"<b>[x](y)' in text


@pytest.mark.parametrize("block", EVERYWHERE, ids=kind)
def test_text_stays_text_in_markdown(block):
    markdown = of(block).markdown()
    assert "\x1b" not in markdown
    assert markdown.count("<b>") == markdown.count(r"\<b>\[x\](y)") > 0


@pytest.mark.parametrize("block", PAGE_ONLY, ids=kind)
def test_a_block_that_cannot_be_shown_is_not_dropped_in_silence(block):
    for render in (of(block).text, of(block).markdown):
        with pytest.raises(TypeError, match=kind(block)):
            render()


def test_prose_cannot_start_a_heading():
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


def test_markdown_sets_each_block_apart():
    document = of(doc.Heading("Week"), DataTable(["Day", "n"], [["Mon", 1200]]))
    document.notes([])
    document.say("1 day")
    assert document.markdown() == "## Week\n\n| Day | n |\n| --- | ---: |\n| Mon | 1,200 |\n\n1 day"
