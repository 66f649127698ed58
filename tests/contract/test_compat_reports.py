"""Released ways to get a report as text, and to score a run."""

import math

import pytest
from tokeneconomizer.bench.ab.document import Document

from tests.contract import surface
from tokeneconomizer.bench import compare, scoring
from tokeneconomizer.bench.fetch import report
from tokeneconomizer.bench.run import Run
from tokeneconomizer.cli import reading, trial_options
from tokeneconomizer.cli.catch_up import with_current_ledger
from tokeneconomizer.manage import trim_text
from tokeneconomizer.report import periods, usage_text
from tokeneconomizer.report.audit import text
from tokeneconomizer.report.audit.result import Audit
from tokeneconomizer.trim import changes
from tokeneconomizer.trim.history import History


@pytest.fixture(autouse=True)
def stored(sealed):
    surface.restore(sealed)


def test_a_trials_document_is_built_and_shown(capsys):
    document = Document({"n": 1})
    document.heading("A")
    document.points([])
    trial_options.show(document, False, False)
    trial_options.show(document, False, True)
    assert capsys.readouterr().out == "A\n=\n\nNone.\n## A\n\nNone.\n"


def test_runs_are_scored_compared_and_reported(te):
    first, again, fetch = Run("runs/replay"), Run("runs/again"), Run("runs/fetch")
    found = compare.compare(first, again)
    assert found.text + "\n" == te("bench", "compare", first.folder, again.folder).stdout
    noise = compare.noise_report(
        compare.contrast(*(scoring.scored(r).rows() for r in (first, again)))
    )
    assert noise.text in found.text and noise.json == found.json["noise"]
    scored = scoring.rescore(fetch)
    assert scored.scoring.scorer == scoring.current_scorer(fetch)
    assert report.report(scored).text + "\n" == te("bench", "rescore", fetch.folder).stdout


def test_usage_and_the_audit_render_with_a_styled_heading(te):
    period = periods.parse(None, None, None)
    audit = with_current_ledger(
        lambda ledger, coverage: Audit(
            ledger, coverage, period, top=5, deadline=math.inf, progress=reading.progress_bar
        ),
        None,
    )
    assert text.render(audit) + "\n" == te("audit").stdout
    assert usage_text.render(audit.usage, str.upper).startswith("USAGE, ")


def test_the_parts_of_a_trim_are_text():
    history = History(math.inf)
    history.read(lambda _: None, 1)
    assert isinstance(trim_text.proposal(history, history.findings({}, 1, ())), str)
    assert "- from permissions.deny, remove " in trim_text.undoing(changes.in_force())
