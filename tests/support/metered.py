"""A scripted Messages API whose usage follows the request's bytes and prefix caching.

It is a stand-in. A token is four bytes, and the replies are a script. The cache expires by real
time, or by a clock that the test moves: tokeneconomizer/lab/session/clock.py has an example.
"""

import json
import time
from contextlib import contextmanager
from dataclasses import dataclass

from tokeneconomizer.lab.session import billing, server
from tokeneconomizer.lab.session.billing import Meter


@dataclass
class Exchange:
    request: dict
    headers: dict
    size: int  # of the request's body, as it arrived
    usage: dict | None
    at: float  # when it arrived, by the clock

    @property
    def is_ping(self):
        return billing.is_ping(self.request)

    @property
    def session(self):
        return json.loads(self.request["metadata"]["user_id"])["session_id"]


def step_of(request):
    """How many replies the conversation has had."""
    return sum(message["role"] == "assistant" for message in request["messages"])


def results_of(request):
    blocks = (block for _, block in billing.blocks(request))
    return [block["content"] for block in blocks if block.get("type") == "tool_result"]


def prompt_of(request):
    content = request["messages"][0]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


def commands(*lines):
    """A model that runs these commands in turn, in every conversation."""

    def model(request):
        if (step := step_of(request)) < len(lines):
            return server.tool("Bash", command=lines[step])
        return server.say("All done, and every check passes.")

    return model


@contextmanager
def metered_api(model, *, reports_usage=lambda request: True, clock=None, headers=None):
    """Yield the URL and the list of exchanges. `model` gives a reply, or an HTTP error code.

    It is asked about a ping too, so that it can refuse one, but the reply to a ping is one word.
    """
    now = clock.now if clock else time.time
    meter, exchanges = Meter(), []

    def answer(received):
        request, at = received.request, now()
        reply = model(request) if request.get("tools") else server.say("side request")
        if isinstance(reply, int):
            return reply
        if billing.is_ping(request):
            reply = server.say("OK")
        usage = meter.usage(request, reply, at) if reports_usage(request) else None
        exchanges.append(Exchange(*received, usage, at))
        return server.events(request["model"], reply, usage)

    with server.serve(answer, headers) as url:
        yield url, exchanges
