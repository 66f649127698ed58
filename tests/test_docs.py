"""The manual is short, its links lead somewhere, and what it tells people to type exists."""

import re
import shlex

import click
import pytest

from scripts import write_reference
from tests.support.tools import ROOT
from tokeneconomizer.cli.main import te
from tokeneconomizer.lab.ab import preflight
from tokeneconomizer.settings import editing

README, DOCS = ROOT / "README.md", ROOT / "docs"
GENERATED = [DOCS / "cli.md", DOCS / "settings.md"]
TOP_PAGES = sorted(DOCS.glob("*.md"))
DEV_PAGES = sorted((DOCS / "dev").glob("*.md"))
USER_PAGES = [README, *(p for p in TOP_PAGES if p not in [*GENERATED, DOCS / "measurements.md"])]
PAGES = [README, ROOT / "CHANGELOG.md", *TOP_PAGES, *DEV_PAGES]

BLOCK = re.compile(r"^```.*?^```|^    [^\n]*", re.S | re.M)
SPAN = re.compile(r"`([^`]+)`")
TE_COMMAND = re.compile(r"(?:^|\| |! )(?:te|bin/te|/tokeneconomizer(?! pause$| resume$)) (.*)")
OTHER_PROGRAMS_FLAGS = {"--autocompact", "--no-session-persistence", "--plugin-dir", "--porcelain"}


def links(page):
    prose = SPAN.sub("", BLOCK.sub("", page.read_text()))
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)


def anchors(page):
    """The anchors that GitHub makes of a page's headings."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def code(page):
    """Each line of a code block, and each span of code in the prose."""
    text = page.read_text().replace("\\\n", "")
    lines = [line for block in BLOCK.findall(text) for line in block.splitlines()]
    return [" ".join(piece.split()) for piece in [*lines, *SPAN.findall(BLOCK.sub("", text))]]


def flags_of(command):
    options = command.get_params(click.Context(command))
    return {flag for option in options for flag in [*option.opts, *option.secondary_opts]}


def commands_under(command):
    yield command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands_under(command.get_command(context, name))


def unknown_words(arguments):
    """The subcommands and flags among the arguments of `te` that it does not have."""
    command, words = te, [word for word in shlex.split(arguments, comments=True) if word != "…"]
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command = command.get_command(click.Context(command), name := words.pop(0))
        if command is None:
            return [name]
    return [word for word in words if word.startswith("-") and word not in flags_of(command)]


def test_the_generated_reference_is_current():
    for name, text in write_reference.pages().items():
        assert (DOCS / name).read_text() == text, "run scripts/write_reference.py"


def test_the_pages_for_users_stay_within_10000_words():
    assert sum(len(page.read_text().split()) for page in USER_PAGES) <= 10_000


@pytest.mark.parametrize(
    ("index", "pages"),
    [(README, TOP_PAGES), (DOCS / "dev" / "README.md", DEV_PAGES)],
    ids=["users", "maintainers"],
)
def test_a_table_of_contents_lists_every_page(index, pages):
    rows = re.findall(r"^\|.*", index.read_text(), re.M)
    listed = {index.parent / path for path in re.findall(r"\]\(([^)#]+)\)", "".join(rows))}
    assert set(pages) - {index} <= listed


def test_every_link_leads_to_a_file_and_to_a_heading_in_it():
    broken = []
    for page in PAGES:
        for path, anchor in links(page):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_every_page_that_the_source_names_exists():
    sources = [*(ROOT / "tokeneconomizer").rglob("*.py"), *(ROOT / "scripts").glob("*.py")]
    text = "".join(source.read_text() for source in sources)
    named = set(re.findall(r"\bdocs/[\w/-]+\.md", text))
    assert "docs/api.md" in named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_every_command_that_a_page_shows_exists_with_its_flags():
    pieces = [piece for page in PAGES if page != DOCS / "cli.md" for piece in code(page)]
    shown = {found[1] for piece in pieces if (found := TE_COMMAND.search(piece))}
    assert "tune --undo" in shown
    assert {line: words for line in shown if (words := unknown_words(line))} == {}


def test_every_flag_that_a_page_for_users_shows_alone_exists():
    shown = {p.split()[0] for page in USER_PAGES for p in code(page) if re.match(r"--\w", p)}
    known = {flag for command in commands_under(te) for flag in flags_of(command)}
    assert shown - known == OTHER_PROGRAMS_FLAGS


def test_every_setting_that_a_page_shows_exists():
    known = {f"{setting.section}.{setting.key}" for setting in editing.all_settings()}
    sections = "|".join({name.partition(".")[0] for name in known})
    setting = re.compile(rf"(?:^|config set )((?:{sections})\.(?!toml|json|py|md)\w+)")
    shown = {name for page in PAGES for piece in code(page) for name in setting.findall(piece)}
    assert "context.compact" in shown
    assert shown - known == set()


def test_each_documented_cap_is_enough_for_the_documented_trial():
    typed = [line for page in PAGES for line in code(page) if line.startswith("te ab ")]

    def largest(option, default):
        found = (re.search(rf"{option} (\d+)", line) for line in typed if "--test " in line)
        return max(int(each[1]) if each else default for each in found)

    tasks = largest("--max-tasks", 20)
    caps = [int(cap) for line in typed for cap in re.findall(r"--max-tokens (\d+)", line)]
    assert min(caps) >= tasks * largest("--chain", 1) * 2 * preflight.TOKENS_A_PROMPT
    assert tasks >= 6  # fewer pairs give no result
