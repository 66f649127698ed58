"""A scripted model that reports what context it likes, so that small requests can look large."""

import json

from tests.support import scripted_claude
from tests.support.hooks import ledger
from tests.support.scripted_claude import say, tool

MODEL, PREFIX = "claude-opus-5-6", 20_000
# Balanced's growths of 70k, 90k and 140k, times the root of 2 for this model's cheap reads.
WHEN_COLD, AT_PROMPT, CEILING = 118_995, 147_279, 217_990
OVER_PROMPT, OVER_CEILING = AT_PROMPT + 1_000, CEILING + 1_000
FIRST = "Build the shop, and never touch vendor/."


def echo():
    return tool("Bash", command="echo hello")


def asks_for_summary(request):
    return "<summary> block" in json.dumps(request["messages"][-2:])


def summaries(requests):
    return [at for at, request in enumerate(requests) if asks_for_summary(request)]


def compactions():
    return [(r["cause"], r["reason"], r["before"], r["after"]) for r in ledger("compaction")]


def answered(size):
    """The context once the response has joined it."""
    return size + scripted_claude.USAGE["output_tokens"]


class Model:
    """`play` takes pairs of a context's size and a reply. Its summaries recall nothing."""

    def __init__(self, monkeypatch):
        self._usage = scripted_claude.USAGE | {"input_tokens": 0}
        monkeypatch.setattr(scripted_claude, "USAGE", self._usage)
        self.summary = "<summary>Nothing is recalled.</summary>"

    def play(self, *steps):
        script = iter(steps)

        def answer(request):
            if asks_for_summary(request):
                return say(self.summary)
            return self.at(*next(script, (PREFIX, say("done"))))

        return answer

    def at(self, size, reply):
        self._usage["cache_read_input_tokens"] = size - self._usage["cache_creation_input_tokens"]
        return reply

    def growing_to(self, size):
        """A first turn that ends at this size."""
        return self.play((PREFIX, echo()), (size, say("grown")))

    def long_turn(self):
        """A turn that passes the ceiling with parallel calls, and goes on."""
        return self.play((PREFIX, echo()), (OVER_CEILING, echo() + echo()), (30_000, say("done")))
