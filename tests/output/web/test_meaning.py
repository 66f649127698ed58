"""What a page says by other means than plain text must still be said."""

import pytest

from tokeneconomizer.output.options import compress

PROSE = "<p>Write to the desk when an order stays in one state for over a day, with its number.</p>"
ROW = "<table><tr><th>Feature<th>Free</tr><tr><td>Exports<td>{}</tr></table>"
HALF = "<mfrac><mn>1</mn><mn>2</mn></mfrac>"
TEX = '<annotation encoding="application/x-tex">\\frac12</annotation>'


def sent(html):
    page = f"<!DOCTYPE html><html><style>{' ' * 900}</style><main><h1>Guide</h1>{PROSE * 3}{html}"
    return compress("curl -s https://docs.example.com/guide", page, 0).text


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (f"<math>{HALF}</math> of <math><msup><mn>10</mn><mn>3</mn></msup></math>", "1/2 of 10^3"),
        (f"<math><mn>3</mn>{HALF}</math>", "3 (1/2)"),
        ("<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></math>", "(a + 1)/2"),
        ("<math><msqrt><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></math>", "sqrt(x_1^2)"),
        ("<math><mroot><mn>8</mn><mn>3</mn></math>", "root(8, 3)"),
        ("<math><mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr><mtd>3</math>", "[1, 2; 3]"),
        (f"<math><semantics>{HALF}{TEX}</semantics></math>", "$\\frac12$"),
        ('<script type="math/tex">x^2</script>', "$x^2$"),
        ("2<sup>n+1</sup> and 101<sub>2</sub>", "2^(n+1) and 101_2"),
    ],
)
def test_a_formula_keeps_its_shape(html, expected):
    assert f"It is {expected} cents." in sent(f"<p>It is {html} cents.</p>")


@pytest.mark.parametrize(
    "html",
    [
        "<h3><button aria-expanded=false>Refunds</button></h3><div hidden><p>In 14 days.</div>",
        "<button>Refunds?</button><div><p>In 14 days.</div>",
        "<div><button>Refunds</button></div><div style='display: none'><p>In 14 days.</div>",
        "<div class=faq-btn>Refunds?</div><div aria-hidden=true>In 14 days.</div>",
        "<dl><dt>Refunds<dd hidden>In 14 days.</dl>",
        "<button aria-controls=a>Refunds</button><p>Or</p><div id=a hidden>In 14 days.</div>",
        "<details><summary>Refunds</summary>In 14 days.</details>",
    ],
)
def test_a_folded_answer_stays_with_its_question(html):
    assert "In 14 days." in sent(f"<div>{html}</div>").partition("Refunds")[2]


def test_a_mere_control_still_goes():
    text = sent("<div><button>Copy</button><pre>ls</pre><div hidden>Copied!</div></div>")
    assert "Cop" not in text


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<svg role=img aria-label='Not included'></svg>", "Not included"),
        ("<div><svg aria-hidden=true><title>Included</title></svg></div>", "Included"),
        ("<i class=icon title=No></i>", "No"),
        ("<span role=img aria-label=Yes></span>", "Yes"),
        ("<i class='fa fa-check'></i>", "[check icon]"),
        ("<svg><path/></svg>", "[icon]"),
        ("<input type=checkbox checked>", "[x]"),
        ("<div><button>Ask us</button></div>", "Ask us"),
        ("<svg aria-label=No></svg> CSV", "[No] CSV"),
    ],
)
def test_a_cell_says_what_its_icon_or_button_does(html, expected):
    assert f"| Exports | {expected} |" in sent(ROW.format(html))


def test_a_crossed_out_item_does_not_read_as_included():
    assert "- [Not included] SSO" in sent("<ul><li><svg aria-label='Not included'></svg>SSO</ul>")


def test_a_task_list_says_which_tasks_are_done():
    tasks = "<ul><li><input type=checkbox checked> Back up<li><input type=checkbox> Migrate</ul>"
    assert "- [x] Back up\n- [ ] Migrate" in sent(tasks)


def test_a_list_item_keeps_its_own_number():
    assert "5. Pay\n9. Ship\n10. Rest" in sent("<ol start=5><li>Pay<li value=9>Ship<li>Rest</ol>")
