"""Sizing what joined a context from how much the context grew.

Bytes give only a first guess. The growth between two requests is measured, and is shared among the
things that came between them. What they cannot plausibly account for is left unexplained.
"""

from tokeneconomizer.cost.trace import REMAINDER, THINKING, Item, Turn, tokens_of

UNEXPLAINED = (REMAINDER, "", "")
_MOST_STRETCH = 1.5  # dense text, such as hashes, has up to this many times the usual tokens


class ContextGrowth:
    """What has joined the context since the last request whose size is known."""

    def __init__(self) -> None:
        self._written: list[Item] = []  # by the model, in a response whose size is known
        self._guessed: list[Item] = []
        self._open_ended: list[Item] = []  # of a size that nothing in the transcript bounds
        self._body = self._thinking = 0.0  # all that the last request had above the prefix

    def add(self, item: Item, *, open_ended: bool = False) -> None:
        (self._open_ended if open_ended else self._guessed).append(item)

    def add_response(self, items: list[Item], output_tokens: int | None) -> None:
        """Thinking is often hidden, so it is what the rest leaves of the response's count."""
        if output_tokens is None:
            self._guessed += items
            return
        thinking = [item for item in items if item.account[0] == THINKING]
        visible = [item for item in items if item.account[0] != THINKING]
        seen = min(tokens_of(visible), output_tokens) if thinking else output_tokens
        _scale(visible, seen)
        _scale(thinking, output_tokens - seen)
        self._written += items

    def guess(self) -> float:
        return tokens_of(self._items())

    def compacted(self) -> None:
        """The items since the last request were summarised before any request carried them."""
        _scale(self._items(), 0)
        self._clear(0.0, 0.0)

    def settle(self, turn: Turn, body: float, *, new_turn: bool) -> float:
        """Size it all, given the request's tokens above the prefix. Returns those unexplained."""
        if new_turn and self._drops_thinking(body):
            _scale(self._thoughts(), 0)
            self._body, self._thinking = self._body - self._thinking, 0.0
            turn.thinking_kept = 0.0
        grown = body - self._body
        if grown < 0:  # the user went back, or the host cleared old results
            grown = min(self.guess(), body)
            turn.kept = (body - grown) / self._body
            turn.thinking_kept *= turn.kept
        unexplained = self._share(grown)
        self._clear(body, self._thinking * turn.kept + tokens_of(self._thoughts()))
        return unexplained

    def _drops_thinking(self, body: float) -> bool:
        """Older models keep their thinking only until the next prompt."""
        thinking = self._thinking + tokens_of(self._thoughts())
        return thinking > 0 and body < self._body + self.guess() - thinking / 2

    def _share(self, grown: float) -> float:
        room, guessed = grown - tokens_of(self._written), tokens_of(self._guessed)
        if room < (guessed + tokens_of(self._open_ended)) / _MOST_STRETCH**2:
            _scale(self._items(), grown)  # the response's count is not what the context kept of it
        elif self._open_ended and room > guessed + tokens_of(self._open_ended):
            _scale(self._open_ended, room - guessed)
        elif room > guessed * _MOST_STRETCH and not self._open_ended:
            return room - guessed
        else:
            _scale(self._guessed + self._open_ended, room)
        return 0.0

    def _items(self) -> list[Item]:
        return self._written + self._guessed + self._open_ended

    def _thoughts(self) -> list[Item]:
        return [item for item in self._items() if item.account[0] == THINKING]

    def _clear(self, body: float, thinking: float) -> None:
        self._written, self._guessed, self._open_ended = [], [], []
        self._body, self._thinking = body, thinking


def _scale(items: list[Item], tokens: float) -> None:
    total = tokens_of(items)
    for item in items:
        item.tokens = tokens * item.tokens / total if total else tokens / len(items)
