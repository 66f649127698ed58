"""Putting each tab's name above its panel. A wrong name is worse than a list of them all."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice, pairwise

from tokeneconomizer.base.text import word_set
from tokeneconomizer.output.web import icons, signs
from tokeneconomizer.output.web.tree import BLOCKS, CELLS, HEADINGS, Node, has_data, measure

_LONGEST_NAME, _LONGEST_UNMARKED = 300, 80
_FEW_CHILDREN = 8
_MOST_WRAPPERS = 4  # between a row of tabs and its panels
# Each is sought in the words of a tag, a role, a class or an id.
_OF_TABS = re.compile(r"\b(?:tab(?:s|bed|\d+|links?|list|bar|panel|content)?|pills|pane)\b")
_ONE_TAB = re.compile(r"\btab(?:links?|s? (?:item|link|button|btn|label|title))?$")
_ROW = re.compile(r"\btab(?:s| ?(?:list|bar|nav))$")
_PANEL = re.compile(r"\btabs? ?(?:pane|panel)$")
_HOLDS_TEXT = re.compile(r"\b(?:tab)?(?:pane|panel|content)$")
_PARTS_OF_TEXT = CELLS | word_set("thead tbody tfoot tr span a code")  # no room for a label
_NO_NAMES = HEADINGS | {"p", "pre"}
_SELECTED = re.compile(r"\b(?:active|selected)\b")
_REFERENCES = ("id", "href", "aria-controls", "aria-labelledby", "name", "panel", "value", "data-")
_STATES = {"", "true", "false", "active", "inactive", "selected", "show", "hidden"}
_OWN_NAMES = ("data-title", "data-label", "data-tab-name", "data-tab", "data-pivot", "label")

Following = dict[Node, Node]  # each element's next sibling that shows something


def name_panels(root: Node) -> None:
    nodes = list(root.walk())
    if pictured := [node for node in nodes if _says_tab(node) and not _name(node)]:
        for tab in pictured:
            tab.children = [icons.first_label(tab)]
        measure(root)
    following = {a: b for node in nodes for a, b in pairwise(_shown(node))}
    ids = Counter(node.get("id") for node in nodes)
    unique = {node.get("id"): node for node in nodes if ids[node.get("id")] == 1}
    sets = [(row, _controlled(row, unique) or _panels(row, following)) for row in _rows(root)]
    names = _own_names(nodes)
    # Where the end of a set is not marked, since another of its panels, or its next tab, follows.
    goes_on = {*names, *(row[0] for row, panels in sets if len(row) == 1 and panels)}
    not_last = {panel for panel, after in following.items() if after in goes_on}
    taken: set[Node] = set()
    for row, panels in sets:
        if taken.intersection((*panels, row[0], _after(row, following))):
            continue  # buttons between the tabs and their panels, or panels as short as tabs
        named = _names(row, panels)
        names |= {panel: name for panel, name in named.items() if name or panel not in names}
        taken.update(panels)
        not_last.update(panel for panel in named if following.get(panel) in named)
        if len(set(named.values()) - {""}) == len(row):
            _replace(row, "")
        elif len(row) > 1 and (panels or _is_about_content(row, following)):
            selected = _open(row)
            listed = (_name(tab) + " (selected)" * (tab is selected) for tab in row)
            _replace(row, f"Tabs: {' | '.join(listed)}")
    for panel, name in names.items():
        _label(panel, name or "name unknown", is_last=panel not in not_last)
    measure(root)


def _shown(node: Node) -> list[Node]:
    return [child for child in node.elements() if child.chars or child.get("role") == "tabpanel"]


def _is_named(node: Node, pattern: re.Pattern[str]) -> bool:
    return _says(f"{node.tag} {node.get('role')} {node.get('class')} {node.get('id')}", pattern)


@lru_cache(maxsize=4096)
def _says(names: str, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.search, signs.phrases(names)))


def _says_tab(node: Node) -> bool:
    toggle = node.get("data-toggle") or node.get("data-bs-toggle")
    return node.get("role") == "tab" or toggle in ("tab", "pill")


def _name(tab: Node) -> str:
    def seen(node: Node) -> str:
        texts = (c if isinstance(c, str) else "" if c.is_hidden else seen(c) for c in node.children)
        return "".join(texts) + " " * (node.tag in BLOCKS)

    return " ".join(seen(tab).split())


def _own_names(nodes: list[Node]) -> dict[Node, str]:
    """Panels whose row a script builds. A lone one may be the holder of a set, with its title."""
    names = {}
    for node in nodes:
        name = next(filter(None, map(node.get, _OWN_NAMES)), "")
        if not (name and node.chars and node.parent) or name.isdecimal() or _is_tab(node):
            continue
        is_custom = "-" in node.tag and any(each.tag in BLOCKS for each in node.walk())
        is_in_a_set = is_custom or any(_is_named(each, _OF_TABS) for each in (node, node.parent))
        is_switched = name in (node.get("data-tab"), node.get("data-pivot"))
        if (is_in_a_set or is_switched) and node.tag not in _PARTS_OF_TEXT:
            names[node] = name
    fellows = Counter(node.parent for node in names)
    return {n: name for n, name in names.items() if fellows[n.parent] > 1 or _is_named(n, _PANEL)}


def _rows(node: Node) -> Iterator[list[Node]]:
    """Each run of controls that may be tabs. One that stands right above its panel is alone."""
    words = (child for child in node.children if isinstance(child, str))
    is_text = node.tag in _NO_NAMES or any(map(str.isalnum, "".join(words)))  # with links in it
    for are_tabs, group in groupby(_shown(node), key=lambda child: not is_text and _is_tab(child)):
        run = list(group)
        if are_tabs:
            yield [tab for tab in run if _says_tab(tab)] or run
        else:
            yield from (row for child in run if child.tag != "pre" for row in _rows(child))


def _is_tab(node: Node) -> bool:
    if not 0 < node.chars < _LONGEST_NAME or node.tag in (*CELLS, "tr", "tbody"):
        return False
    parts = signs.with_wrappers(node)
    if any(map(_says_tab, parts)):
        return not signs.heading_of(node)  # a question that unfolds its answer
    if node.chars > _LONGEST_UNMARKED or _is_named(node, _HOLDS_TEXT):
        return False
    if (tags := {each.tag for each in node.walk()}) & _NO_NAMES:
        return False
    if any(part.tag in ("button", "label") or part.get("href")[:1] == "#" for part in parts):
        return True
    is_panel = len(_shown(parts[-1])) > 1 or "code" in tags or node.get("data-title")
    return not (is_panel or node.linked) and any(
        _is_named(part, _ONE_TAB) or (part.parent and _is_named(part.parent, _ROW))
        for part in parts
    )


def _is_called_tabs(row: list[Node]) -> bool:
    around = [*row[0].walk(), *islice(row[0].ancestors(), 2)]
    return any(
        _says_tab(node) or (_is_named(node, _OF_TABS) and not _is_named(node, _PANEL))
        for node in around
    )


def _after(row: list[Node], following: Following) -> Node | None:
    """The first thing below the row, but for buttons such as Copy."""
    is_called_tabs = _is_called_tabs(row)
    for node in (row[-1], *islice(row[-1].ancestors(), _MOST_WRAPPERS)):
        after = following.get(node)
        while after and after.tag == "button" and is_called_tabs:
            after = following.get(after)
        if after:
            return None if _is_named(node, _PANEL) else after
    return None


def _is_about_content(row: list[Node], following: Following) -> bool:
    """As against a site's navigation, a carousel's numbers, a table of contents or a form."""
    links = [node.get("href") for tab in row for node in tab.walk() if node.get("href")]
    if not all(link.startswith("#") for link in links) or _name(row[0]).isdecimal():
        return False
    if _is_called_tabs(row):
        return True
    after = _after(row, following)
    below = filter(None, (after, following.get(after or row[0])))
    tags = [node.tag for each in below for node in each.walk() if node.tag in _NO_NAMES]
    return not links and tags[:1] == ["pre"] and (tags[1:2] == ["pre"] or bool(_open(row)))


def _controlled(row: list[Node], unique: dict[str, Node]) -> list[Node]:
    """The panels, wherever they stand, if each tab names its own by an id that comes once."""
    ids = [node.get("aria-controls") for tab in row for node in tab.walk()]
    panels = dict.fromkeys(unique[name] for name in ids if name and name in unique)
    is_whole = len(panels) == len(row) and all(_is_named(panel, _PANEL) for panel in panels)
    return list(panels) if is_whole and len(row) > 1 and _are_panels(row, list(panels)) else []


def _panels(row: list[Node], following: Following) -> list[Node]:
    """The like elements below the row, or within wrappers there, if they are shown to be panels."""
    first, wrappers = _after(row, following), list[Node]()
    while first and len(wrappers) <= _MOST_WRAPPERS:
        group, most = [first], len(row) + (len(row) > 1)
        while len(group) < most and (after := following.get(group[-1])) and _is_like(first, after):
            group.append(after)
        if _are_panels(row, group):
            for wrapper in wrappers:  # a name such as `nav-tabContent` is about the tabs
                wrapper.sign = signs.NONE
            return group
        wrappers.append(first)
        first = next(iter(_shown(first)), None) if len(row) > 1 else None
    return []


def _is_like(first: Node, other: Node) -> bool:
    ours, theirs = (set(re.split(r"[\s-]+", n.get("class"))) - _STATES for n in (first, other))
    is_same_kind = (first.tag, first.get("role")) == (other.tag, other.get("role"))
    return is_same_kind and (ours == theirs or bool(ours & theirs))


def _are_panels(row: list[Node], group: list[Node]) -> bool:
    is_menu = all(panel.linked > panel.chars / 2 > _LONGEST_UNMARKED for panel in group)
    if is_menu or group[0].tag in _PARTS_OF_TEXT:
        return False
    is_marked = all(_is_named(panel, _OF_TABS) for panel in group)
    if len(row) == 1:
        beside = row[0].parent.children[:_FEW_CHILDREN] if row[0].parent else []
        kinds = [node.get("type") for node in beside if isinstance(node, Node)]
        has_radio = row[0].tag == "label" and "radio" in kinds
        is_switch = has_radio or any(map(_says_tab, row[0].walk()))
        return is_switch and (
            is_marked or has_data(group[0]) or (has_radio and _is_called_tabs(row))
        )
    is_referred = any(_referred(row, group).values())
    is_one_each = len(group) == len(row)
    if _is_called_tabs(row):
        is_sure = _is_named(group[0], _PANEL)
        return is_sure or is_referred or (is_one_each and (is_marked or bool(_open(group))))
    if not is_one_each or (any(map(signs.heading_of, group)) and not _open(group)):
        return False  # a table of contents, above its sections
    return (is_referred and group[0].tag in BLOCKS) or (
        bool(_open(row) and _open(group)) and all(map(has_data, group))
    )


def _keys(nodes: list[Node]) -> set[str]:
    """What may tie a tab to its panel. A number may not: one starts at 0, and another at 1."""
    keys: set[str] = set()
    for name, value in (attribute for node in nodes for attribute in node.attrs.items()):
        keys.update([value] if name.startswith(_REFERENCES) else re.findall(r"'([^']+)'", value))
    return {key.lstrip("#").lower() for key in keys if not key.isdecimal()} - _STATES


def _referred(row: list[Node], panels: list[Node]) -> dict[Node, set[Node]]:
    """For each panel, the tabs with which it shares a key that no other tab has."""
    keys = [(key, tab) for tab in row for key in _keys(list(tab.walk())) | {_name(tab).lower()}]
    counts = Counter(key for key, _ in keys)
    owners = {key: tab for key, tab in keys if counts[key] == 1}
    return {panel: {owners[key] for key in _keys([panel]) if key in owners} for panel in panels}


def _names(row: list[Node], panels: list[Node]) -> dict[Node, str]:
    """By reference, or else by order if nothing on the page contradicts that. "" is unknown."""
    referred = _referred(row, panels)
    if len(panels) == len(row):
        ordered = dict(zip(panels, row, strict=True))
        tab, panel = _open(row), _open(panels)
        agrees = not (tab and panel) or ordered[panel] is tab
        if agrees and all(referred[panel] <= {tab} for panel, tab in ordered.items()):
            return {panel: _name(tab) for panel, tab in ordered.items() if panel.chars}
    names = {p: _name(*tabs) if len(tabs) == 1 else "" for p, tabs in referred.items() if p.chars}
    is_the_open_one = len(panels) == 1 and not panels[0].is_hidden and not any(names.values())
    return {} if is_the_open_one else names


def _open(nodes: list[Node]) -> Node | None:
    """The one tab or panel that the markup singles out."""
    selected = [
        node
        for node in nodes
        if any(
            "true" in (part.get("aria-selected"), part.get("aria-current"))
            or part.get("data-state") == "active"
            or _is_named(part, _SELECTED)
            for part in signs.with_wrappers(node)[:2]
        )
    ]
    visible = [n for n in nodes if not (n.is_hidden or "hidden" in n.get("class").split())]
    return next((each[0] for each in (selected, visible) if len(each) == 1), None)


def _remark(text: str, parent: Node | None) -> Node:
    remark = Node("p", {}, parent)
    remark.children, remark.sign = [f"[{text}]"], signs.TAB
    return remark


def _replace(row: list[Node], text: str) -> None:
    """What holds nothing but the row goes with it, since that may be marked as navigation."""
    chars = sum(tab.chars for tab in row)
    place = [row[0], *(above for above in row[0].ancestors() if above.chars == chars)][-1]
    for node in (*row, place):
        node.tag, node.attrs, node.children, node.sign = "div", {}, [], signs.NONE
    place.children += [_remark(text, place)] if text else []


def _label(panel: Node, name: str, *, is_last: bool) -> None:
    """The end is marked too, or what follows would read as a part of the last panel."""
    signs.spare(*signs.with_wrappers(panel))
    inner = Node(panel.tag, panel.attrs, panel)
    inner.children, inner.sign = panel.children, signs.TAB
    for child in inner.elements():
        child.parent = inner
    panel.tag, panel.attrs, panel.sign = "div", {}, signs.TAB
    panel.children = [_remark(f"Tab: {name}", panel), inner]
    panel.children += [_remark("End of tabs", panel)] if is_last else []
