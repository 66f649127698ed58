"""Every panel comes out under its own tab's name, and never under another's."""

import pytest

from tests.support.pages import PROSE, page, paragraphs
from tokeneconomizer.output.options import compress

ONE, TWO = "<pre>ship --dry</pre>", "<pre>ship --live</pre>"
TABLE = "<table><tr><th>A<th>B"
BOTH = "[Tab: Staging] ship --dry [Tab: Production] ship --live [End of tabs]"
LISTED = "[Tabs: Staging | Production (selected)]"
UNKNOWN = f"{LISTED} [Tab: name unknown] ship --dry [Tab: name unknown] ship --live [End of tabs]"


def whole(html):
    return compress("curl -s https://docs.example.com/guide", html, 0).whole


def sent(html):
    """What stands in the place of `html`, on one line and without fences."""
    text = whole(page(f"<h1>Guide</h1>{paragraphs(4)}<p>Before.</p>{html}<p>After.</p>"))
    return " ".join(text.partition("Before.")[2].partition("After.")[0].replace("```", "").split())


def each(form, first="", second=""):
    """`form` for Staging and for Production, with `first` and `second` in the place of @."""
    return form.format(name="Staging", id="a", n=1, code=ONE).replace("@", first) + form.format(
        name="Production", id="b", n=2, code=TWO
    ).replace("@", second)


def strip(attributes=""):
    tabs = each(f"<button role=tab {attributes} @>{{name}}</button>", "", "aria-selected=true")
    return f"<div role=tablist>{tabs}</div>"


def panels(attributes=""):
    return each(f"<div role=tabpanel {attributes} @>{{code}}</div>", "hidden")


def swapped(attributes, tag="div"):
    """Production's panel first, so that pairing by order would be wrong."""
    return "".join(each(f"<{tag} {attributes}>{{code}}</{tag}>|").split("|")[::-1])


RADIO = "<input type=radio id=r{n} name=r @>"
LABEL = "<label for=r{n}>{name}</label>"
PLAIN = each("<div @>{code}</div>", "hidden")
SHAPES = {
    "aria": strip("aria-controls={id}") + panels("id={id}"),
    "aria by order": strip() + panels(),
    "aria on bare panels": strip() + PLAIN,
    "aria with a toolbar": f"<div>{strip()}<button>Copy</button><button>Run</button></div>"
    + panels(),
    "each tab before its panel": each("<div role=tab>{name}</div><div role=tabpanel>{code}</div>"),
    "docusaurus": "<div class=tabs-container><ul role=tablist class=tabs>"
    + each("<li role=tab class=tabs__item>{name}</li>")
    + f"</ul><div class=margin-top--md>{panels('class=tabItem_Ym')}</div></div>",
    "pymdownx": "<div class=tabbed-set>"
    + each(RADIO + LABEL + "<div class=tabbed-content>{code}</div>", "checked")
    + "</div>",
    "pymdownx alternate": f"<div class=tabbed-set>{each(RADIO, 'checked')}"
    f"<div class=tabbed-labels>{each(LABEL)}</div><div class=tabbed-content>"
    + each("<div class=tabbed-block>{code}</div>")
    + "</div></div>",
    "vitepress": f"<div class=vp-code-group><div class=tabs>{each(RADIO + LABEL, 'checked')}</div>"
    + "<div class=blocks>"
    + each("<div class='language-@'><button></button>{code}</div>", "none active", "text")
    + "</div></div>",
    "starlight": "<starlight-tabs><div class=tablist-wrapper><ul role=tablist>"
    + each("<li class=tab><a role=tab href=#{id} id=t{n}><svg></svg> {name}</a>")
    + f"</ul></div>{panels('id={id} aria-labelledby=t{n}')}</starlight-tabs>",
    "bootstrap 3": "<ul class='nav nav-pills'>"
    + each("<li><a data-toggle=pill href=#{id}>{name}</a>")
    + f"</ul><div class=tab-content>{each('<div class=tab-pane id={id}>{code}</div>')}</div>",
    "bootstrap 5": "<nav><div class='nav nav-tabs'>"
    + each("<button class=nav-link data-bs-toggle=tab data-bs-target=#nav-{id}>{name}</button>")
    + f"</div></nav><div id=nav-tabContent>{each('<div id=nav-{id}>{code}</div>')}</div>",
    "jquery ui": f"<div><ul>{each('<li><a href=#{id}>{name}</a>')}</ul>"
    + each("<div id={id}>{code}</div>")
    + "</div>",
    "w3schools": "<div class=bar>"
    + each("<button onclick=\"openCity(event, '{id}')\">{name}</button>")
    + "</div>"
    + each("<div id={id} class=city @>{code}</div>", "", "style=display:none"),
    "classes only": f"<ul class=tabs>{each('<li>{name}')}</ul>"
    + each("<div class=tab-content>{code}</div>"),
    "alpine": each("<button x-on:click=\"tab='{id}'\">{name}</button>")
    + each("<div x-show=\"tab=='{id}'\">@</div>", "ship --dry", "ship --live"),
    "spans": f"<div class=tab-bar>{each('<span>{name}</span>')}</div>{PLAIN}",
    "icons": each("<button role=tab @></button>", "aria-label=Staging", "title=Production")
    + panels(),
    "pictures": each("<a role=tab><i aria-hidden=true>cloud</i><img alt={name}></a>") + panels(),
    "panels that are code": strip()
    + each("<pre role=tabpanel>@</pre>", "ship --dry", "ship --live"),
    "data-title": f"<div class=tabs>{each('<div data-title={name} hidden>{code}</div>')}</div>",
    "data-tab": each("<section data-tab={name}>{code}</section>"),
    "custom label": each("<x-choice label={name}>{code}</x-choice>"),
    "custom tabs": each("<sl-tab panel={id}>{name}</sl-tab>")
    + each("<sl-tab-panel name={id}>{code}</sl-tab-panel>"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_panel_has_its_name(shape):
    assert sent(SHAPES[shape]) == BOTH


@pytest.mark.parametrize("shape", SHAPES)
def test_groups_with_the_same_ids_keep_apart(shape):
    other = SHAPES[shape].replace("ship", "stop").replace("Staging", "Test")
    assert sent(f"{SHAPES[shape]}<p>Then.</p>{other}") == (
        f"{BOTH} Then. [Tab: Test] stop --dry [Tab: Production] stop --live [End of tabs]"
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_nested_tabs_end_before_the_outer_panel_goes_on(shape):
    outer = strip("aria-controls={id}").replace("Staging", "Linux").replace("Production", "Mac")
    html = f"{outer}<div id=a>{SHAPES[shape]}<p>Reboot.</p></div><div id=b hidden>No.</div>"
    assert sent(html) == f"[Tab: Linux] {BOTH} Reboot. [Tab: Mac] No. [End of tabs]"


@pytest.mark.parametrize(
    "html",
    [
        strip("aria-controls={id}") + swapped("role=tabpanel id={id}"),
        strip("id={id}") + swapped("role=tabpanel aria-labelledby={id}"),
        strip("data-value={id}") + swapped("role=tabpanel data-value={id}"),
        strip() + swapped("role=tabpanel data-title={name}"),
    ],
)
def test_a_reference_counts_before_the_order(html):
    assert sent(html) == "[Tab: Production] ship --live [Tab: Staging] ship --dry [End of tabs]"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (f"{strip()}<div role=tabpanel>{TWO}</div>", f"{LISTED} ship --live"),
        (
            f"{strip()}<div role=tabpanel hidden>{ONE}</div>",
            f"{LISTED} [Tab: name unknown] ship --dry [End of tabs]",
        ),
        (
            each("<button>{name}</button>") + ONE + TWO,
            "[Tabs: Staging | Production] ship --dry ship --live",
        ),
        (f"<nav>{strip()}</nav>{TWO}", f"{LISTED} ship --live"),
        (f"<div class=nav>{strip()}</div><p>Ask us.</p>", f"{LISTED} Ask us."),
        (f"{strip('aria-controls=p')}<div id=p role=tabpanel>{TWO}</div>", f"{LISTED} ship --live"),
        (
            f"{strip()}<div>{each('<div class=code>{code}</div>')}</div>",
            f"{LISTED} ship --dry ship --live",
        ),
        (
            f"<div class=tabs>{each('<button class=@>{name}</button>', 'x', 'active')}</div>Ask.",
            f"{LISTED} Ask.",
        ),
        (strip() + each("<div role=tabpanel @>{code}</div>", "", "hidden"), UNKNOWN),
        (f"{strip()}{panels()}<div role=tabpanel></div>", UNKNOWN),
        (
            strip("id=t{n} aria-controls={id}")
            + each("<div role=tabpanel id={id} aria-labelledby=@>{code}</div>", "t2", "t1"),
            UNKNOWN,
        ),
    ],
)
def test_names_that_cannot_be_paired_are_listed(html, expected):
    assert sent(html) == expected


def test_radio_tabs_may_start_a_radio_tab():
    inner = SHAPES["pymdownx"].replace("Staging", "Test")
    html = SHAPES["pymdownx"].replace(ONE, inner)
    assert sent(html) == (
        "[Tab: Staging] [Tab: Test] ship --dry [Tab: Production] ship --live [End of tabs] "
        "[Tab: Production] ship --live [End of tabs]"
    )


def test_a_radio_buttons_label_names_the_code_below_it():
    assert sent(f"<div>{RADIO}<label>Staging</label><div>{ONE}</div></div>") == (
        "[Tab: Staging] ship --dry [End of tabs]"
    )


def test_two_sets_that_touch_are_two():
    assert sent(SHAPES["aria"] * 2) == f"{BOTH} {BOTH}"


def test_no_tab_is_called_selected_by_a_guess():
    tabs = each("<button role=tab class=@>{name}</button>", "fill-current", "x")
    assert sent(tabs) == sent(tabs.replace("fill-current", "active").replace("=x", "=active"))
    assert sent(tabs) == "[Tabs: Staging | Production]"


def test_a_missing_panel_is_not_taken_from_the_next_group():
    lazy = f"{strip('aria-controls={id}')}<div id=b>Ask.</div>"
    assert sent(lazy + SHAPES["aria"]) == f"{LISTED} [Tab: Production] Ask. [End of tabs] {BOTH}"


def test_a_lone_inner_strip_does_not_take_the_outer_panels():
    html = f"{strip()}<div role=tabpanel>{strip()}Ask.</div><div role=tabpanel>No.</div>"
    assert sent(html) == f"[Tab: Staging] {LISTED} Ask. [Tab: Production] No. [End of tabs]"


def test_tabs_may_stand_below_their_panels():
    assert sent(panels("id={id}") + strip("aria-controls={id}")) == BOTH


def test_a_unique_id_is_followed_past_another_strip():
    html = f"{strip('aria-controls={id}')}{strip()}<p>{PROSE * 2}</p>{panels('id={id}')}"
    assert sent(html).endswith(BOTH)


def test_numbers_under_different_attributes_do_not_pair():
    html = strip("data-index={n}") + each("<div role=tabpanel data-size=@>{code}</div>", "2", "1")
    assert sent(html) == BOTH


@pytest.mark.parametrize(
    "html",
    [
        f"<ul class='nav nav-tabs'>{each('<li><a href=/{id}>{name}</a>')}</ul>",
        f"<div class=nav role=tablist>{each('<a role=tab href=/{id}>{name}</a>')}</div>",
        f"<nav>{strip()}{each('<div role=tabpanel><a href=/{id}>More</a></div>')}</nav>",
        each("<button role=tab>{n}</button>"),
        f"<div>{each('<button>{name}</button>')}</div>",
        f"<div>{each(RADIO + LABEL, 'checked')}</div>",
    ],
)
def test_navigation_and_controls_still_go(html):
    assert sent(html) == ""


@pytest.mark.parametrize(
    "html",
    [
        each("<a href=#{id}>{name}</a>") + each("<div id={id}><h2>{name}</h2>{code}</div>"),
        each(RADIO + LABEL + "<div>Costs {n}.</div>"),
        each("<div data-title={name}>{code}</div>"),
        each("<button>{name}</button>") + each("<div @>Sale {n}</div>", "hidden"),
        each("<a href=#{id}>{name}</a>") + each("<div @>Sale {n}</div>", "hidden"),
        f"<div data-tab=npm>{ONE}{TWO}</div>",
        f"<div class=tabs>See {each('<a href=#{id}>{name}</a> and ')}more.</div>",
        f"<label>Theme</label><div>{ONE}</div>",
        each("<button>{name}</button>") + f"<div><p>Two ways:</p>{ONE}{TWO}</div>",
        f"<div class=tab-pane><div><button>Copy</button><button>Run</button></div>{ONE}</div>",
        each("<a href=?view={id} data-view={id}>{name}</a>") + "<div class='wide a'>Shoes</div>",
        each("<div role=tab><h3>{name}?</h3></div><div role=tabpanel>{code}</div>"),
    ],
)
def test_contents_lists_forms_and_questions_are_not_tabs(html):
    assert "[Tab" not in sent(html)


@pytest.mark.parametrize(
    "panel",
    [
        "<div role=tabpanel id=cookie-{id}>KEPT</div>",
        "<div id={id} hidden><a href=/get>KEPT</a></div>",
        "<div id={id}><div hidden>KEPT</div></div>",
        f"<div id={{id}}><div>KEPT {PROSE}</div><p>{{n}}</p></div>",
    ],
)
def test_no_panel_goes_as_clutter_or_as_a_repeat(panel):
    assert sent(strip("aria-controls={id}") + each(panel)).count("KEPT") == 2


@pytest.mark.parametrize("long", [paragraphs(9), f"<div class=post-body>{paragraphs(9)}</div>"])
def test_a_long_panel_is_not_taken_for_the_whole_page(long):
    html = f"{strip()}<div role=tabpanel>{long}</div><div role=tabpanel><a href=/x>Ask</a></div>"
    text = whole(page(html, wrapper="div"))
    assert "[Tab: Staging]\n\nReading 0" in text
    assert "[Tab: Production]\n\n[Ask]" in text


def test_tabs_beside_the_prose_are_content():
    short = each("<div role=tabpanel>Port {n}</div>")
    html = f"<div>{paragraphs(9)}</div><div>{strip()}{short}</div>"
    assert "[Tab: Production]\n\nPort 2" in whole(page(html, wrapper="div"))


def test_one_reference_against_the_order_leaves_the_other_panel_unnamed():
    html = strip("aria-controls={id}") + each("<div role=tabpanel id=@>{code}</div>", "b", "x")
    assert sent(html) == (
        f"{LISTED} [Tab: Production] ship --dry [Tab: name unknown] ship --live [End of tabs]"
    )


def test_a_far_panel_is_not_paired_by_order():
    html = f"{strip()}<div role=tabpanel>{TWO}</div>{paragraphs(2)}<div role=tabpanel>{ONE}</div>"
    assert "[Tab: " not in sent(html)


@pytest.mark.parametrize(
    "html",
    [
        f"<div class=tabs>{each('<button>{name}</button>')}</div>"
        + each("<div class=tab>@</div>", "ship --dry", "ship --live"),
        "<div class=tabs>"
        + each("<div data-title={name}><code>@</code></div>", "ship --dry", "ship --live").replace(
            "code>", "b>"
        )
        + "</div>",
        f"<div>{each('<button role=tab><p>{name}</p></button>')}</div>{panels()}",
        f"<div>{each('<a data-bs-toggle=tab title={name}><i></i></a>')}</div>{panels()}",
    ],
)
def test_short_panels_and_odd_tabs(html):
    assert sent(html).replace("*", "") == BOTH


def test_a_name_is_not_split_at_its_markup():
    assert sent(strip().replace("Staging", "Sta<b>g</b>ing") + panels()) == BOTH


def test_a_panel_that_a_script_would_fill_is_not_shown_as_empty():
    html = f"{strip()}<div role=tabpanel hidden></div><div role=tabpanel>{TWO}</div>"
    assert sent(html) == f"{LISTED} [Tab: Production] ship --live [End of tabs]"


def test_plain_buttons_of_which_none_is_selected_name_no_panel():
    assert "[Tab: " not in sent(f"<div><button>Copy</button><button>Run</button></div>{PLAIN}")


def test_a_box_below_the_open_panel_is_not_the_other_tabs():
    html = f"{strip()}<div class=panel>{TWO}</div><div class=panel><p>Ask us.</p></div>"
    assert sent(html) == f"{LISTED} ship --live Ask us."


@pytest.mark.parametrize(
    ("html", "kept"),
    [
        (
            f"<div class=tabs>{each('<a href=https://example.com/{id}>{name}</a>')}</div>{panels()}",
            "[Staging](https://example.com/a)",
        ),
        (
            f"{strip()}{TABLE}{each('<tbody role=tabpanel><tr><td>{id}<td>{n}')}</table>",
            "| a | 1 | | b | 2 |",
        ),
        (
            f"{TABLE}<tr class=tab1>{each('<td class=tab data-label={name}>{id}')}</table>",
            "| a | b |",
        ),
        (f"<p>Press {each('<ui-key label={name}>{id}</ui-key> ')}now.</p>", "Press a b now."),
    ],
)
def test_links_tables_and_sentences_stay_whole(html, kept):
    assert kept in sent(html)
