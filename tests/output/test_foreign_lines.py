"""Every filter drops only lines that it knows: a foreign line put anywhere in its input survives,
and no other line moves past it.

A filter's samples are found by themselves: the scenarios that it shortens, in the built-in corpus
and in corpus/*.jsonl, and the examples in its file of rules. A filter with no sample fails.
"""

import random
import re
from collections import defaultdict
from functools import cache

import pytest

from tests.output.corpora import ALL, decide
from tokeneconomizer.output import filters, rulefiles
from tokeneconomizer.output.run import Run
from tokeneconomizer.output.shell.command import parse
from tokeneconomizer.output.terminal import without_escapes

# What a test, a hook or another step may print. Each is close to something that a filter drops.
FOREIGN = (
    "fatal: the disk is on fire",
    "tenant acme now lives on shard 7",
    "  tenant acme now lives on shard 7",
    "tenant acme ends in a space ",
    "tenants moved [3/10]",
    "tenant disk used [97%]",
    "✔ tenant acme is live",
    "▶ tenant step 2",
    "Downloading tenant acme was put off",
    "tenant acme ... ok",
)
HEADINGS = ("== zulu", "  zulu:", "    zulu", "\tzulu", "# zulu", "  == zulu ==", "zulu (2/3)")
FOR_LINES = [name for name in filters.FILTERS if name != "json"]  # which takes one whole value
OWN_WORD = re.compile(r"[\d,]+|file|in|test")  # of a count that stands for dropped lines
SAMPLES_EACH, PLACES_EACH, LONGEST = 8, 15, 16_000


@cache
def samples():
    found = defaultdict(list)
    for scenario in ALL:
        if len(scenario.output) < LONGEST and (verdict := decide(scenario)).text:
            line = parse(scenario.command)
            if line.main or verdict.filter == "listing":
                found[verdict.filter].append((line.real[0][0], scenario.output, scenario.exit_code))
    return found


def examples(name):
    tables = rulefiles.built_in_tables(name) if filters.FILTERS[name].toml else []
    return [
        (parse(example.get("command", "make")).main, example["input"], example.get("exit_code", 0))
        for _, table in tables
        for example in table["examples"]
    ]


def some(chance, items, most):
    return chance.sample(items, min(most, len(items)))


def planted(name, foreign_lines):
    """The filter's results with one such line put in, each with the lines above and below it."""
    chance, shorten = random.Random(name), filters.load(name).shorten
    chosen = some(chance, samples()[name], SAMPLES_EACH) + examples(name)
    assert chosen, f"add a scenario that {name} shortens to a file in tests/output/corpus"
    for command, output, exit_code in chosen:
        lines = output.split("\n")
        for at in {0, len(lines), *some(chance, range(len(lines)), PLACES_EACH)}:
            for foreign in some(chance, foreign_lines, 3):
                text = "\n".join([*lines[:at], foreign, *lines[at:]])
                if short := shorten(Run(command, text, exit_code, tight=chance.random() < 0.2)):
                    yield lines[:at], foreign, lines[at:], short.text


@pytest.mark.parametrize("name", FOR_LINES)
def test_a_foreign_line_survives_anywhere(name):
    for above, foreign, below, short in planted(name, FOREIGN):
        assert foreign in short, (foreign, above[-2:], below[:2])


def words(text):
    return set(re.findall(r"\w+(?:[.:,/(-]\w+)*", without_escapes(text)))


@pytest.mark.parametrize("name", FOR_LINES)
def test_nothing_moves_past_a_foreign_line(name):
    for above, foreign, below, short in planted(name, HEADINGS):
        before, after = (without_escapes("\n".join(lines)) for lines in (above, below))
        now_before, _, now_after = short.partition(foreign.strip())
        moved = [word for word in words(now_before) & words(after) if word not in before]
        moved += [word for word in words(now_after) & words(before) if word not in after]
        assert not [word for word in moved if not OWN_WORD.fullmatch(word)], (above[-2:], foreign)


@pytest.mark.parametrize("command", ['for p in a b; do echo "== $p"; {}; done', "make check"])
def test_each_of_two_runs_keeps_its_facts_under_its_own_heading(command):
    for scenario in ALL:
        if len(scenario.output) < LONGEST and decide(scenario).text:
            twice = f"== zulu\n{scenario.output}\n" * 2
            line = command.format(scenario.command)
            if text := decide(scenario, command=line, output=twice, exit_code=0).text:
                _, first, second = map(without_escapes, text.split("== zulu"))
                lost = [
                    fact for fact in scenario.must_keep if fact not in first or fact not in second
                ]
                assert lost == [], scenario.id
