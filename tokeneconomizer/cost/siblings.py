"""Subagents that started together, so that each wrote the same tools and system prompt."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tokeneconomizer.cost.summary import FirstRequest, Summary


class Siblings:
    """Takes the summaries of a history's subagents."""

    def __init__(self) -> None:
        self._kinds: defaultdict[tuple[str, str, str], list[_Start]] = defaultdict(list)

    def take(self, summary: Summary) -> None:
        if summary.first and summary.agent_type and not summary.is_fork:
            kind = summary.session, summary.agent_type, summary.model
            self._kinds[kind].append(_Start(summary.first, summary.agent))

    def gains(self) -> dict[tuple[str, str], float]:
        """By session and agent: the tokens that it would have read, had it waited."""
        return {
            (session, agent): tokens
            for (session, _, _), starts in self._kinds.items()
            for agent, tokens in _gains(sorted(starts))
        }


class _Start(NamedTuple):
    request: FirstRequest
    agent: str


def _gains(starts: list[_Start]) -> Iterator[tuple[str, float]]:
    # Where no schemas are recorded, the one that found the most in the cache shows what they share.
    most_read = max(request.read for request, _ in starts)
    answered = 0.0  # when the reply to the latest one that did not wait began
    for request, agent in starts:
        if request.started >= answered:
            answered = request.answered
        else:
            yield agent, max((request.shared or most_read) - request.read, 0.0)
