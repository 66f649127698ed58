"""A scripted Messages API whose usage follows the request's bytes and prefix caching.

It is a stand-in. A token is four bytes, no cache entry expires, and the replies are a script.
"""

import hashlib
import itertools
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support import scripted_claude

BYTES_PER_TOKEN = 4
LOOKBACK_BLOCKS = 20  # how far before a breakpoint the API looks for a cached prefix


class Meter:
    def __init__(self):
        self._cached = set()

    def usage(self, request, reply):
        """A prefix is read if an earlier breakpoint ended on it, and written up to the last one."""
        digest, size = hashlib.sha256(request["model"].encode()), 0
        prefixes, breakpoints = [], []
        for role, block in _blocks(request):
            data = _bytes({key: value for key, value in block.items() if key != "cache_control"})
            digest.update(role.encode() + data)
            size += len(data)
            if "cache_control" in block:
                breakpoints.append(len(prefixes))
            prefixes.append((digest.hexdigest(), size // BYTES_PER_TOKEN))
        near = [p for at in breakpoints for p in prefixes[max(at - LOOKBACK_BLOCKS, 0) : at + 1]]
        read = max((tokens for name, tokens in near if name in self._cached), default=0)
        cacheable = prefixes[breakpoints[-1]][1] if breakpoints else 0
        self._cached.update(prefixes[at][0] for at in breakpoints)
        return {
            "input_tokens": size // BYTES_PER_TOKEN - cacheable,
            "cache_creation_input_tokens": cacheable - read,
            "cache_read_input_tokens": read,
            "output_tokens": len(_bytes(reply)) // BYTES_PER_TOKEN,
        }


def _blocks(request):
    """In the order in which the API caches them."""
    parts = [("tools", request.get("tools", [])), ("system", request.get("system", []))]
    for role, content in parts + [(m["role"], m["content"]) for m in request["messages"]]:
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            yield role, block


def _bytes(value):
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":")).encode()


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
    return [block["content"] for _, block in _blocks(request) if block.get("type") == "tool_result"]


def prompt_of(request):
    content = request["messages"][0]["content"]
    return content if isinstance(content, str) else content[-1]["text"]


def commands(*lines):
    """A model that runs these commands in turn, in every conversation."""

    def model(request):
        if (step := step_of(request)) < len(lines):
            return scripted_claude.tool("Bash", command=lines[step])
        return scripted_claude.say("All done, and every check passes.")

    return model


@contextmanager
def metered_api(model, *, reports_usage=lambda request: True):
    """Yield the URL and the list of exchanges. `model` gives a reply, or an HTTP error code."""
    meter, exchanges, numbers = Meter(), [], itertools.count()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path.split("?")[0] != "/v1/messages":
                self.send_error(404)
                return
            request = json.loads(body)
            reply = model(request) if request.get("tools") else scripted_claude.say("side request")
            if isinstance(reply, int):
                error = {"type": "invalid_request_error", "message": "the script refuses"}
                self._send(reply, "application/json", json.dumps({"type": "error", "error": error}))
                return
            usage = meter.usage(request, reply) if reports_usage(request) else None
            headers = {name.lower(): value for name, value in self.headers.items()}
            exchanges.append(Exchange(request, headers, len(body), usage))
            events = (
                _with_usage(e, usage) for e in scripted_claude._events(request["model"], reply)
            )
            stream = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
            self._send(200, "text/event-stream", stream)

        def _send(self, status, kind, text):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.send_header("request-id", f"req_{next(numbers)}")
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", exchanges
        finally:
            server.shutdown()


def _with_usage(event, usage):
    holder = event.get("message", event)
    if holder.pop("usage", None) and usage:
        holder["usage"] = usage
    return event
