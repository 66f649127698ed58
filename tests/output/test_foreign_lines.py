"""Every filter drops only lines that it knows: a foreign line put anywhere in its input survives.

A filter's samples are found by themselves: the scenarios that it shortens, in the built-in corpus
and in corpus/*.jsonl, and the examples in its file of rules. A filter with no sample fails.
"""

import random
from collections import defaultdict
from functools import cache

import pytest

from tests.output.corpora import ALL, decide
from tokeneconomizer.output import filters, rulefiles
from tokeneconomizer.output.run import Run
from tokeneconomizer.output.shell.command import parse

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


@pytest.mark.parametrize("name", filters.FILTERS)
def test_a_foreign_line_survives_anywhere(name):
    chance, shorten = random.Random(name), filters.load(name).shorten
    chosen = some(chance, samples()[name], SAMPLES_EACH) + examples(name)
    assert chosen, f"add a scenario that {name} shortens to a file in tests/output/corpus"
    for command, output, exit_code in chosen:
        lines = output.split("\n")
        for at in {0, len(lines), *some(chance, range(len(lines)), PLACES_EACH)}:
            for foreign in some(chance, FOREIGN, 3):
                planted = "\n".join([*lines[:at], foreign, *lines[at:]])
                short = shorten(Run(command, planted, exit_code, tight=chance.random() < 0.2))
                if short and name == "json":  # it is given only what is JSON as a whole
                    continue
                assert not short or foreign in short.text, (foreign, lines[max(at - 2, 0) : at + 2])
