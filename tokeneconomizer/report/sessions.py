"""Sessions as a reader recognises them: by date, project and title, with an id to paste."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from tokeneconomizer.claude.transcript import find, titles
from tokeneconomizer.ledger import sums
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.report import projects
from tokeneconomizer.report.periods import Zone


class Described(NamedTuple):
    short_id: str  # `te session` takes it
    date: str  # on which it began
    title: str  # empty once its transcript is gone


def describe(ledger: Index, sessions: Collection[str], zone: Zone) -> dict[str, Described]:
    began = sums.beginnings(ledger)
    short = projects.distinct_names({*began, *sessions}, lambda session: session[:8])
    paths = _transcripts(find.everywhere())
    return {
        session: Described(
            short[session],
            zone.at(began[session]).date().isoformat() if session in began else "",
            titles.of_session(paths[session]) if session in paths else "",
        )
        for session in sessions
    }


def _transcripts(found: Iterable[find.Found]) -> dict[str, str]:
    """By session, its own. Where several folders have a copy, the longest counts."""
    owners = ((find.owner(path), path) for path, _, _ in sorted(found, key=lambda file: file[1]))
    return {session: path for (_, session, agent), path in owners if not agent}
