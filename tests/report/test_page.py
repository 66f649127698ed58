import json
from html.parser import HTMLParser
from pathlib import Path

import pytest

from tests.cost.test_receipt import begun, record, steps
from tests.support.browser import chromium, framed
from tests.support.history import START, Session
from tokeneconomizer.claude.rate_limits import Reading
from tokeneconomizer.report import periods
from tokeneconomizer.report.audit import page as audit_page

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
    record(session, "limit", window=f"w{HOSTILE}", percent=5)
    session.reply().save()
    path = Path(te("report").stdout.strip())
    assert path == sealed / "te" / "report.html"
    return path


def test_chromium_shows_the_audit_and_hostile_names_stay_text(page, te):
    shown = chromium(page, "--dump-dom")
    dom = Page(shown.stdout)
    assert "CONSOLE" not in shown.stderr  # where it would report a blocked or failed load
    assert {f"{kind}{HOSTILE}" for kind in "bmtsf"} <= set(dom.texts)
    assert HOSTILE.rpartition("/")[2] in dom.texts  # the project, by its last part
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
        if tokens := part["tokens"]:
            at_least = "≥" * (part["part"] == "output" and audit["lower_bound"])
            figure = f"{tokens / 1000:.1f}k" if tokens >= 1000 else tokens
            assert f"{at_least}{'~' * part['estimate']}{figure}" in dom.texts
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


@pytest.fixture
def full_page(sealed, te):
    session = begun(sealed / "home" / ".claude").prompt("a secret plan")
    record(session, "deferral", tools={"Agent": 2_000_000})  # for figures of eight digits
    for percent in (10, 62.5):
        steps(session, 40).run("deploy --key secret", "a secret result" * 9_000)
        record(session, "limit", window="five_hour", percent=percent, resets_at=START + 9_000)
    session.call("Read", "x" * 90_000, file_path="/secret.txt").reply().save()
    prices = "[models.claude-opus]\ninput=1\ncache_read=1\ncache_write_5m=1\noutput=1"
    (sealed / "work" / "prices.toml").write_text(f'currency = "EUR"\n{prices}')
    return Path(te("report", "--prices", "prices.toml").stdout.strip())


def test_it_has_the_other_commands_figures_and_no_argument(full_page, te):
    def words(*command):
        return [" ".join(part.split()) for part in te(*command).stdout.split("\n\n")]

    texts = Page(full_page.read_text()).texts
    assert {words("usage")[0], words("tune")[0], "5-hour limit: at most 62.5% used"} <= set(texts)
    assert te("session").stdout.split("\n\n")[1].split("\n")[0] in texts
    cost = json.loads(te("usage", "--prices", "prices.toml", "--json").stdout)["total"]
    assert any(text.lstrip("≥") == f"{cost['cost']:,.2f}" for text in texts)
    assert "secret" not in full_page.read_text()
    assert "missing.toml" in te("report", "--prices", "missing.toml", status=1).stderr


def test_nothing_is_cut_off_at_a_phones_width(full_page):
    script = """let boxes = [...document.querySelectorAll('html, section')];
    let cut = boxes.filter(box => box.scrollWidth > box.clientWidth + 1);
    console.log(`${innerWidth} wide, ${cut.length} cut, ${document.querySelectorAll('svg').length}`)
    """
    unguarded = full_page.read_text().replace("Content-Security-Policy", "none")
    full_page.write_text(f"{unguarded}<script>{script}</script>")
    assert '"375 wide, 0 cut, 2"' in chromium(framed(full_page, 375, 800), "--dump-dom").stderr


def test_a_reading_is_drawn_until_the_next_or_its_reset():
    readings = [
        Reading(kind="five_hour", read_at=at, percent_used=used, resets_at=reset)
        for at, used, reset in ((0, 40, 200), (100, 100, 200), (400, 7, 900))
    ]
    (chart,) = audit_page.limit_charts(readings, periods.parse_zone("UTC"))
    assert [chart.values[at] for at in (50, 150, 300, 399)] == [40, 100, 0, 7]
    assert 150 in chart.marks["used up"] and 50 not in chart.marks["used up"]


def test_out_names_the_file_and_a_folder_is_refused(te, sealed):
    te("report", "--out", "new/tokens.html")
    assert "No usage in this period" in (sealed / "work" / "new" / "tokens.html").read_text()
    assert "--out report.html" in te("report", "--out", "new", status=1).stderr
    assert "cannot write" in te("report", "--out", "new/tokens.html/x", status=1).stderr
