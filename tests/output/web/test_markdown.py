import pytest

from tokeneconomizer.output.web import markdown, tree
from tokeneconomizer.output.web.tree import measure


def rendered(html):
    root = tree.parse(html).root
    measure(root)
    return markdown.render([root], lambda href: href)


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<h2>A <b>title</b></h2><p>One\n  two<br>three", "## A title\n\nOne two\nthree"),
        ("<p>See<a href=/x> this </a>&amp; <em>that</em>", "See [this](/x) & *that*"),
        ("<p>Use <code>a`b</code> or 2<sup>10</sup>", "Use `` a`b `` or 2^10"),
        ("<ol start=3><li>a<ul><li>b<li>c</ul><li>d</ol>", "3. a\n   - b\n   - c\n4. d"),
        ("<blockquote><p>a<br>b</blockquote>", "> a\n> b"),
        ("<a href=/x><h3>Card</h3><p>text</p></a>", "### [Card](/x)\n\ntext"),
        ("<p><span>Price</span><span>$5</span> <span>W</span><span>ord</span>", "Price $5 Word"),
        ("<p>a<script>x<y</script><svg><text>z</text></svg><![bad]>b\x1b", "ab"),
        ("<b><p>a</b> b</p></div></span><p>c", "**a** b\n\nc"),
        ("<table><tr><td>a<td>b</tr>stray</table>", "stray\n\n| a | b |\n| --- | --- |"),
        ("<p>a<template><b>b</b><template>c</template>d</template>e", "a**b**cde"),
    ],
)
def test_text(html, expected):
    assert rendered(html) == expected


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            '<div>py</div><pre><code class="lang-py">if a &lt; b:\n\n\t<i>go</i>()</code></pre>',
            "```py\nif a < b:\n\n\tgo()\n```",
        ),
        ("<pre>```\nx\n```</pre>", "````\n```\nx\n```\n````"),
        ("<pre><div>a</div><div>  b</div></pre>", "```\na\n  b\n```"),
        ("<pre><span class=line>a</span><span class=line>b</span></pre>", "```\na\nb\n```"),
        ("<pre><span class=lineno>1 </span>a<button>Copy</button></pre>", "```\na\n```"),
        (
            "<table><tr><td class=linenos><pre>1\n2</pre><td><pre>a\n  b</pre></table>",
            "```\na\n  b\n```",
        ),
        ("<ul><li>Run<pre>a\n  b</pre></ul>", "- Run\n\n```\na\n  b\n```"),
    ],
)
def test_code_is_as_it_was_typed(html, expected):
    assert rendered(html) == expected


def test_a_value_stays_in_its_column():
    html = (
        "<table><caption>Sizes</caption><tr><th colspan=2>Part<th>Fits"
        "<tr><td rowspan=2>Pipe<td>a|b<td><img alt=yes src=y.png>"
        "<tr><td><p>c<p>d<td><a href=/n>no</a></table>"
    )
    assert rendered(html).split("\n") == [
        "Sizes",
        "",
        "| Part |  | Fits |",
        "| --- | --- | --- |",
        "| Pipe | a\\|b | yes |",
        "|  | c d | [no](/n) |",
    ]


def test_a_table_that_lays_the_page_out_is_not_a_table():
    assert rendered("<table><tr><td>menu<td><h1>Title</h1><p>text</table>") == (
        "menu\n\n# Title\n\ntext"
    )


def test_a_cell_cannot_span_without_limit():
    first_row = rendered("<table><tr><th colspan=99999>a<th>b</table>").split("\n")[0]
    assert first_row.count("|") == 32
