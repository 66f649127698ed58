"""A scripted Messages API whose usage follows the request's bytes and prefix caching.

It is a stand-in. A token is four bytes, no cache entry expires, and the replies are a script.
"""

import json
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
def metered_api(model, *, reports_usage=lambda request: True):
    """Yield the URL and the list of exchanges. `model` gives a reply, or an HTTP error code."""
    meter, exchanges = Meter(), []

    def answer(received):
        request = received.request
        reply = model(request) if request.get("tools") else server.say("side request")
        if isinstance(reply, int):
            return reply
        usage = meter.usage(request, reply) if reports_usage(request) else None
        exchanges.append(Exchange(*received, usage))
        return server.events(request["model"], reply, usage)

    with server.serve(answer) as url:
        yield url, exchanges
