import json
from html.parser import HTMLParser
from pathlib import Path

import pytest

from tests.support.browser import chromium
from tests.support.history import Session

HOSTILE = "\"'></td><script>document.title='run'</script><img src=x.png>&amp;"


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def page(sealed, te):
    session = Session(sealed / "home" / ".claude", project=f"/p{HOSTILE}", branch=f"b{HOSTILE}")
    session.switch(f"m{HOSTILE}").offer({f"t{HOSTILE}": 4_000}, {f"s{HOSTILE}": 400}).prompt()
    for _ in range(2):
        session.call("Read", "x" * 4_000, file_path=f"f{HOSTILE}").idle(86_400)
    session.reply().save()
    path = Path(te("report").stdout.strip())
    assert path == sealed / "te" / "report.html"
    return path


def test_chromium_shows_the_audit_and_hostile_names_stay_text(page, te):
    shown = chromium(page, "--dump-dom")
    dom = Page(shown.stdout)
    assert "CONSOLE" not in shown.stderr  # where it would report a blocked or failed load
    assert {f"{kind}{HOSTILE}" for kind in ("/p", "b", "m", "t", "s", "f")} <= set(dom.texts)
    assert not dom.tags & {"script", "img", "iframe", "object", "embed"}
    links = [value for name, value in dom.attributes if name in ("src", "href", "srcset")]
    assert links == ["data:,"]
    assert (
        "content",
        "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    ) in dom.attributes
    assert not any(word in page.read_text() for word in ("url(", "@import", "://"))

    audit = json.loads(te("audit", "--json").stdout)
    assert f"{'≥' * audit['lower_bound']}{audit['total']:,.0f} effective tokens" in dom.texts
    for part in audit["parts"]:
        if part["tokens"]:
            assert f"{'~' * part['estimate']}{part['tokens']:,}" in dom.texts
    assert ("style", "width:100.00%") in dom.attributes
    assert sum(name == "title" for name, _ in dom.attributes) == 3  # a column for each day


def test_it_follows_the_readers_light_or_dark_scheme(page, tmp_path):
    probe = tmp_path / "probe.html"
    script = "let s = getComputedStyle(document.body); document.title = s.backgroundColor + s.color"
    unguarded = page.read_text().replace("Content-Security-Policy", "none")
    probe.write_text(f"{unguarded}<script>{script}</script>")
    for dark in (False, True):
        title = chromium(probe, "--dump-dom", dark=dark).stdout.split("<title>")[1].split("<")[0]
        background, ink = (int(colour.split(",")[0]) for colour in title.split("rgb(")[1:])
        assert (ink - background if dark else background - ink) > 180


def test_out_names_the_file_and_a_folder_is_refused(te, sealed):
    te("report", "--out", "new/tokens.html")
    assert "No usage in this period" in (sealed / "work" / "new" / "tokens.html").read_text()
    assert "--out report.html" in te("report", "--out", "new", status=1).stderr
    assert "cannot write" in te("report", "--out", "new/tokens.html/x", status=1).stderr
