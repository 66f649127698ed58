import json

import pytest

from tests.support.history import Session

RECALL = "mcp__tokeneconomizer__recall"
TOOLS = {"Bash": 4_000, "ToolSearch": 4_000, "Workflow": 8_000}


@pytest.fixture
def config(sealed):
    return sealed / "home" / ".claude"


@pytest.fixture
def session(config):
    """With a prefix of 5,000 tokens."""
    return Session(config).offer(TOOLS).prompt("")


@pytest.fixture
def audit(te):
    """The audit as JSON, and under each part's name its tokens."""

    def run(*options):
        report = json.loads(te("audit", "--json", *options).stdout)
        parts = [*report["parts"], report["remainder"]]
        assert round(sum(part["tokens"] for part in parts), 2) == report["total"]
        lines = {line["name"]: line for part in parts for line in part["lines"]}
        return report | {part["part"]: part["tokens"] for part in parts} | {"lines": lines}

    return run


@pytest.fixture
def tune(te):
    return lambda *options: json.loads(te("tune", "--json", *options).stdout)


@pytest.fixture
def usage(te):
    return lambda *options: json.loads(te("usage", "--json", *options).stdout)


@pytest.fixture
def receipt(usage):
    def run(*options):
        found = usage(*options)["receipt"]
        lines = {name: line["avoided"] for name, line in found["mechanisms"].items()}
        assert sum(lines.values()) == pytest.approx(found["avoided"], abs=3)
        assert found["range"][0] <= found["avoided"] <= found["range"][1]
        return {name: avoided for name, avoided in lines.items() if avoided}

    return run


@pytest.fixture
def difference(usage):
    def run(control, treated):
        control.save(), treated.save()
        used = {row["session"]: row["effective"] for row in usage("--by", "session")["rows"]}
        return used[control.id] - used[treated.id]

    return run
