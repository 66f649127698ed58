"""Which entries of a listing to shorten, and how. The hook and the forecast call these."""

import re

ENOUGH_SESSIONS = 20
MORE = "…"
_LEAST_CHARS, _MOST_CHARS = 30, 120  # of a first clause
_LEAST_CUT = 20  # characters. A shorter rest is not worth asking for
_CLAUSE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?;:,](?=\s)|[。；：，]|\s[—–-]\s|\s\(|\n")


def is_shortened(*, is_bundled: bool, is_wanted: bool, offered_in: int) -> bool:
    """`is_wanted`: the user has used it, wrote it for this project, or names it in CLAUDE.md.

    `offered_in` counts the sessions that listed it, so that a new one keeps its description.
    """
    return not is_wanted and (is_bundled or offered_in >= ENOUGH_SESSIONS)


def first_clause(text: str) -> str:
    """With MORE after it, or else the whole text, if that is hardly longer."""
    end = _CLAUSE_END.search(text, _LEAST_CHARS, _MOST_CHARS)
    clause = text[: end.start()] if end else text[:_MOST_CHARS].rsplit(" ", 1)[0]
    return text if len(text) - len(clause) < _LEAST_CUT else clause.rstrip() + MORE


def short_skill(name: str, entry: str) -> str:
    """`entry` is as claude/listings.py gives it."""
    lead = f"- {name}: "
    return lead + first_clause(entry[len(lead) :]) if entry.startswith(lead) else entry
