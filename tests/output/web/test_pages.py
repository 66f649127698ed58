"""Pages through `te compress`, as a user tries them."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.hooks import write_settings
from tests.support.pages import PROSE, manual, page, paragraphs
from tokeneconomizer.output import options
from tokeneconomizer.output.options import ORIGINAL_PATH
from tokeneconomizer.output.web import tree

CURL = "curl -s https://example.com/docs/tides.html"
ARTICLE = page(f"<h1>Tides</h1>{paragraphs(6)}")


@pytest.fixture
def compress(te):
    def run(output, command=CURL, exit_code=0):
        result = te("compress", "--command", command, "--exit-code", exit_code, stdin=output)
        return result.stdout_bytes.decode(errors="replace")

    return run


def decide(output, command=CURL):
    return options.compress(command, output, 0)


def test_a_page_is_its_content_and_a_note(compress):
    assert compress(page(f"<h1>Tides</h1><p>{PROSE}</p>")) == (
        f"# Tides\n\n{PROSE.strip()}\n\n"
        f"[Left out: markup, boilerplate. Original: {ORIGINAL_PATH}]\n"
    )


@pytest.mark.parametrize("wrapper", ["main", "div"])
@pytest.mark.parametrize(
    "clutter",
    [
        f'<div class="cookieBanner"><p>JUNK {PROSE}</p></div>',
        f'<div id="sidebar"><p>JUNK {PROSE}</p></div>',
        f'<div id="comments"><p>JUNK {PROSE}</p></div>',
        f"<section><h2>You may also like</h2><p>JUNK {PROSE}</p></section>",
        '<div style="display: none">JUNK</div><button>JUNK</button>',
    ],
)
def test_clutter_goes(compress, clutter, wrapper):
    text = compress(page(f"<h1>Tides</h1>{paragraphs(6)}{clutter}", wrapper=wrapper))
    assert ("JUNK" in text, "Section 3" in text, text.count("Reading")) == (False, False, 6)


@pytest.mark.parametrize(
    "content",
    [
        f'<section id="related-objects"><h2>Related objects</h2><p>KEPT {PROSE}</p></section>',
        f"<aside><p>KEPT: never open the pipe. {PROSE}</p></aside>",
        '<div role="tabpanel" hidden><p>KEPT</p></div>',
        '<div class="copy"><pre><span class="comment"># KEPT</span></pre></div>',
        f'<p>{PROSE}<span class="related">KEPT</span></p>',
        '<div class="modal"><pre>KEPT()</pre></div>',
        f'<p>{PROSE}<span class="tooltip">KEPT</span></p>',
        '<table><tr><th>a<th>b<tr><td class="share">1<td><span class="sr-only">KEPT</span></table>',
        '<div><del aria-hidden="true">KEPT $30</del></div>',
    ],
)
def test_content_with_a_suspect_name_stays(compress, content):
    assert "KEPT" in compress(page(f"<h1>Tides</h1>{paragraphs(6)}{content}"))


def test_a_few_wide_characters_are_not_an_empty_page(compress):
    text = "センサーは最低潮位より五十センチ下に固定してください。"
    html = page(f"<h1>設置</h1><p>{text}</p>", head="<script></script>")
    assert compress(html).startswith(f"# 設置\n\n{text}\n\n[Left out")


def test_a_name_never_condemns_most_of_the_page(compress):
    html = page(f'<form class="sidebar-layout share">{paragraphs(6)}</form>', wrapper="div")
    assert compress(html).count("Reading") == 6


@pytest.mark.parametrize("opening", ['div class="related"', 'div class="sidebar"', "nav"])
def test_no_sign_condemns_nearly_all_of_the_prose(compress, opening):
    closing = opening.split()[0]
    html = page(f"<p>{PROSE}</p><{opening}>{paragraphs(20)}</{closing}>", wrapper="div")
    assert compress(html).count("Reading") == 20


def test_where_nothing_is_left_of_a_page_with_prose_all_of_it_is_kept(compress):
    boxes = "".join(f"<dialog><p>Reading {n}. {PROSE}</p></dialog>" for n in range(4))
    assert compress(page(boxes, wrapper="div")).count("Reading") == 4


def test_a_threads_replies_are_content(compress):
    card = '<div class="user-info"><b>ann</b> <i>Posts: 512</i></div>'
    replies = "".join(f'<div class="comment">{card}<p>Reply {n}.</p></div>' for n in range(5))
    text = compress(page(paragraphs(6) + replies), "curl https://example.com/threads/7")
    assert (text.count("Reply"), text.count("ann\n"), "512" in text) == (5, 5, False)


def test_a_listing_keeps_its_links(compress):
    items = "".join(f'<li><a href="/item/{n}">Item {n}</a> ${n}</li>' for n in range(20))
    text = compress(page(f"<h1>Shop</h1><div><p>{PROSE}</p></div><div><ul>{items}</ul></div>"))
    assert len(re.findall(r"- \[Item \d+\]\(https://example.com/item/\d+\) \$", text)) == 20


def test_a_streamed_part_is_put_in_its_place(compress):
    main = f'{paragraphs(3)}<template id="B:0"></template><p>After.</p>'
    html = page(main, after='<div hidden id="S:0"><pre>late()</pre></div>')
    assert "late()\n```\n\nAfter." in compress(html)


def test_a_streamed_part_is_not_put_inside_itself(compress):
    main = f'<p>{PROSE}</p><div id="S:0">{paragraphs(3)}<template id="B:0"></template></div>'
    assert compress(page(main)).count("\nReading") == 3


def test_a_chain_of_streamed_parts_stays_within_the_limit_on_depth():
    part = '<div id="S:{}">' + "<div>" * 50 + '<template id="B:{}"></template>' + "</div>" * 51
    parts = "".join(part.format(n, n + 1) for n in range(40))
    decision = decide(page(f'{paragraphs(3)}<template id="B:0"></template>', after=parts))
    assert (decision.reason, decision.fault) == ("compressed", None)


@pytest.mark.parametrize("href", ["javascript:go()", "data:text/html,x", "#top"])
def test_a_link_to_no_other_page_is_its_text(compress, href):
    assert f"{PROSE}on\n" in compress(page(f'<p>{PROSE}<a href="{href}">on</a></p>'))


@pytest.mark.parametrize(
    ("command", "head", "address"),
    [
        (CURL, "", "https://example.com/docs/next"),
        ("curl https://me:secret@example.com/docs/", "", "https://example.com/docs/next"),
        (CURL, '<base href="/v2/">', "https://example.com/v2/next"),
        ("curl -L https://example.com/docs", "", "next"),
        (
            "curl -L https://example.com/docs",
            '<link rel="canonical" href="https://example.com/docs/">',
            "https://example.com/docs/next",
        ),
    ],
)
def test_a_link_is_made_whole_only_where_the_address_is_sure(compress, command, head, address):
    html = page(f'<p>{PROSE}<a href="next">on</a></p>', head=head)
    assert f"[on]({address})" in compress(html, command)


@pytest.mark.parametrize(
    "command",
    [
        "curl example.com",
        "cd x && nice curl -sSLA 'x/1.0' -e http://localhost/ -m 2.5 example.com 2>&1",
        "wget -qO- https://example.com/a",
        "wget -q -O - https://93.184.216.34/",
        "bash -c 'curl --url https://example.com'",
    ],
)
def test_ways_to_fetch(compress, command):
    assert compress(ARTICLE, command).startswith("# Tides\n")


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"curl -s {url}"
            for url in (
                *("localhost:3000", "http://127.0.0.1/", "http://127.1/", "'http://[::1]:80/'"),
                *("http://10.0.0.5", "http://192.168.1.2", "http://172.20.0.1", "http://web:80"),
                *("http://APP.LOCAL./", "https://wiki.internal", "http://example.com@localhost/"),
                *('"$URL"', "https://$HOST.example.com", "file:///srv/index.html"),
                "https://raw.example.com/me/site/index.html",
                "https://example.com/me/site/raw/index.html",
                "ftp://example.com/index.html",
                "--unix-socket=app.sock http://example.com/",
                "https://example.com https://example.org",
                "https://example.com | head -50",
                "https://example.com | grep -v x",
            )
        ),
        "cat index.html",
        "curl -so page.html https://example.com && cat page.html",
    ],
)
def test_markup_that_may_be_the_point_is_left_alone(compress, command):
    assert compress(ARTICLE, command) == ARTICLE


@pytest.mark.parametrize(
    "output",
    [
        f"# Readme\n\n```\n{ARTICLE}```\n",
        f'<?xml version="1.0"?><rss><item><![CDATA[{ARTICLE}]]></item></rss>',
        f"HTTP/2 200\r\ncontent-type: text/plain\r\n\r\n{ARTICLE}",
        f"--2025-01-01 10:00:00--  https://example.com\n{ARTICLE[:900]}\n     0K ..{ARTICLE[900:]}",
    ],
)
def test_what_only_holds_html_is_no_page(compress, output):
    assert compress(output) == output


def test_the_setting_switches_it_off(compress):
    write_settings("[web]\nenabled = false\n")
    assert compress(ARTICLE) == ARTICLE


def test_headers_and_what_follows_stay_and_the_meter_goes(compress):
    meter = (
        "  % Total    % Received % Xferd  Average Speed   Time    Time     Time  Current\n"
        "                                 Dload  Upload   Total   Spent    Left  Speed\n"
    )
    frame = "\r100 67527  100 67527    0     0  24.8M      0 --:--:-- --:--:-- --:--:-- 32.1M\n"
    headers = "HTTP/2 301\r\nlocation: /new/\r\n\r\nHTTP/2 200\r\netag: 7\r\n\r\n"
    html = page(f'<p>{PROSE}<a href="next">on</a></p>').replace("pipe", f"pi{frame}pe")
    text = compress(f"{meter}{headers}{html}took 0.2 s", "curl -iL https://example.com/old")
    assert text.startswith(headers.replace("\r", ""))
    assert f"{PROSE}[on](https://example.com/new/next)\n\ntook 0.2 s\n" in text


def test_a_transfer_that_broke_off_keeps_its_error(compress):
    error = "curl: (18) transfer closed with 9 bytes remaining to read\n"
    output = ARTICLE.replace("Section 3", error)
    assert compress(output, exit_code=18) == output
    assert error in compress(output, f"{CURL} || true")


@pytest.mark.parametrize(
    ("output", "kind"),
    [
        (page("<h1>Page not found</h1>", title="404 | Harbour"), "error"),
        (page("<p>Try later.</p>", title="503 Service Unavailable"), "error"),
        (page("<p>Wait.</p>", title="Just a moment..."), "error"),
        (f"HTTP/1.1 500 Oops\r\n\r\n{ARTICLE}", "error"),
        (page("<form><input name=u><input type=password></form>"), "login"),
        (page('<div id="root"></div>', head='<script src="a.js"></script>'), "script-only"),
        (page("<noscript>Please enable JavaScript.</noscript>"), "script-only"),
        (page(f"<h1>Fixing error 404</h1><p>{PROSE}</p>", head="<script></script>"), None),
        (page(paragraphs(6), before="<form><input type=password></form>"), None),
    ],
)
def test_a_page_that_is_not_the_content_is_said_to_be_one(compress, output, kind):
    said = re.search(r"\[This (?:is|looks like) an? (\S+) page", compress(output))
    assert (said and said[1]) == kind


def test_an_error_page_keeps_every_word(compress):
    html = page("<h1>Forbidden</h1>", after='<div class="modal">Token expired, ray 7f3</div>')
    assert "Token expired, ray 7f3" in compress(html, exit_code=22)


@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        ("Marée à l’été", "cp1252", "iso-8859-1"),
        ("Marée à l’été", "utf-8", "iso-8859-1"),
        ("Marée à l’été", "utf-8", "nonsense"),
        ("Прилив и отлив", "koi8-r", "nonsense"),
        ("Marée à l’été", "utf-16", "utf-8"),
        ("Marée à l’été", "utf-8-sig", "nonsense"),
        ("Прилив и отлив", "cp1251", "windows-1251"),
        ("潮位計の設置", "cp932", "Shift_JIS"),
    ],
)
def test_charsets(compress, text, encoding, label):
    html = page(f"<h1>{text}</h1>{paragraphs(2)}", head=f'<meta charset="{label}">')
    assert compress(html.encode(encoding)).startswith(f"# {text}\n")


@pytest.mark.parametrize(("in_header", "in_page"), [("; charset=cp1251", "utf-8"), ("", "cp1251")])
def test_the_last_header_comes_before_the_pages_own_charset(compress, in_header, in_page):
    headers = (
        "HTTP/2 301\r\ncontent-type: text/html; charset=koi8-r\r\n\r\n"
        f"HTTP/2 200\r\nlink: <a>{'x' * 3_000}\r\ncontent-type: text/html{in_header}\r\n\r\n"
    )
    body = "<h1>Прилив</h1><pre>\nContent-Type: text/html; charset=koi8-r\n</pre>"
    html = page(body + paragraphs(2), head=f'<meta charset="{in_page}">')
    assert "# Прилив\n" in compress((headers + html).encode("cp1251"))


def test_text_is_not_decoded_a_second_time():
    html = page(f"<h1>Marée</h1>{paragraphs(2)}", head='<meta charset="iso-8859-1">')
    assert decide(html).text.startswith("# Marée\n")


@pytest.mark.parametrize("tag", ["<div>", "<b>", "<ul><li>", "<table><tr><td>", "<blockquote>"])
def test_very_deep_markup_keeps_its_text(tag):
    assert PROSE.strip() in decide(page(f"{tag * 1_500}<p>{PROSE}</p>")).whole


@pytest.mark.parametrize(("limit", "value"), [("MAX_ELEMENTS", 10), ("MAX_SECONDS", -1)])
def test_past_a_limit_the_page_passes(monkeypatch, limit, value):
    monkeypatch.setattr(tree, limit, value)
    decision = decide(ARTICLE)
    assert (decision.reason, decision.text, decision.fault) == ("too_large", None, None)


@pytest.mark.parametrize(
    ("limit", "value", "markup"),
    [
        ("MAX_SECONDS", 0.1, "<p " + " ".join(f"a{n}" for n in range(40_000)) + ">"),
        ("MAX_SECONDS", 0.1, "<svg>" + "<g>" * 20_000 + "</x>" * 20_000),
        ("MAX_MEMORY", 10_000_000, f"<p><b id={'x' * 100_000}>" + "<p>x" * 1_000),
    ],
    ids=["attributes", "stray end tags", "copied formatting"],
)
def test_markup_that_is_quadratic_to_parse_never_reaches_this_process(
    monkeypatch, limit, value, markup
):
    monkeypatch.setattr(tree, limit, value)
    monkeypatch.setattr(tree, "_document", lambda _: pytest.fail("it was parsed here"))
    decision = decide(page(markup))
    assert (decision.reason, decision.text, decision.fault) == ("too_large", None, None)


def test_copying_the_tree_has_a_time_limit_too(monkeypatch):
    monkeypatch.setattr(tree, "_ends_within", lambda *_: True)
    monkeypatch.setattr(tree, "MAX_SECONDS", -1)
    assert decide(ARTICLE).reason == "too_large"


def test_a_page_over_8_mb_passes():
    assert decide(page(f"<p>{PROSE * 70_000}</p>")).reason == "too_large"


@pytest.mark.parametrize(
    "html",
    [manual(40), manual(600, 1), page(paragraphs(300)), manual(40).replace("Chapter", "章" * 90)],
    ids=["headings", "too many headings", "no heading", "wide headings"],
)
def test_a_long_page_is_an_outline_whose_numbers_are_the_saved_files(html):
    decision = decide(html)
    path, saved = decision.markdown
    assert len(decision.text.strip().encode()) == decision.sent_bytes < decision.host_bytes < 2_400
    assert path in decision.text
    assert decision.whole.startswith(saved)
    entries = re.findall(r"^(\d+): (.*?)…?$", decision.text, re.M)
    lines = saved.split("\n")
    assert all(lines[int(number) - 1].startswith(text) for number, text in entries)
    assert int(entries[-1][0]) > 0.8 * len(lines)


def test_a_page_that_the_host_would_send_whole_is_never_an_outline():
    decision = decide(f"<html><h1>Tides</h1><p>{PROSE * 200}</p><!--{'x' * 400}--></html>")
    assert (decision.reason, decision.text) == ("no_gain", None)


def test_no_outline_is_sent_where_what_follows_the_page_fills_the_room():
    decision = decide(manual(40) + "took 0.2 s\n" * 300)
    assert (decision.reason, decision.text) == ("no_gain", None)


def test_a_comment_in_code_is_no_heading():
    html = manual(40).replace("</h1>", "</h1><pre># not a heading</pre>")
    assert "not a heading" not in decide(html).text


PIECES = "<p> </p> <div> </div> <table> <tr> <td> </table> <pre> <code> <a href=//[> </a> <li> <h1>"
MORE = ["<", "<!--", "&#x0;", "<![", "<td rowspan=²>", "<ol start=x>", "<svg>", "text ", PROSE]


@given(st.lists(st.sampled_from([*PIECES.split(), *MORE]), max_size=60))
def test_broken_markup_never_faults_or_grows(pieces):
    decision = decide(page("".join(pieces)))
    assert decision.fault is None
    assert decision.sent_bytes <= decision.host_bytes
