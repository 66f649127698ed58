"""A Messages API on loopback whose replies are a script's, and an environment that reaches it."""

import json
import sys
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.lab import processes


class Received(NamedTuple):
    request: Json
    headers: dict[str, str]  # by lower-case name
    size: int  # of the body, as it arrived


Answer = Callable[[Received], Iterable[Json] | int]  # gives `events`, or an HTTP error code


def say(text: str) -> list[Json]:
    return [{"type": "text", "text": text}]


def tool(name: str, /, **arguments: Any) -> list[Json]:
    """One tool call. Add replies together for one with several blocks."""
    return [{"type": "tool_use", "id": _new_id("toolu"), "name": name, "input": arguments}]


def with_new_ids(reply: list[Json]) -> list[Json]:
    """For a reply that is given more than once."""
    return [block | {"id": _new_id("toolu")} if "id" in block else block for block in reply]


def events(model: str, reply: list[Json], usage: Json | None) -> Iterator[Json]:
    """A reply as the API streams it. With no `usage`, as a gateway that reports none."""
    message: Json = {"id": _new_id("msg"), "type": "message", "role": "assistant", "model": model}
    stop = "tool_use" if reply[-1]["type"] == "tool_use" else "end_turn"
    ending: Json = {"type": "message_delta", "delta": {"stop_reason": stop}}
    if usage:
        message["usage"] = {**usage, "output_tokens": 1}
        ending["usage"] = {"output_tokens": usage["output_tokens"]}
    yield {"type": "message_start", "message": {**message, "content": []}}
    for index, block in enumerate(reply):
        if block["type"] == "text":
            empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty = {**block, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield ending
    yield {"type": "message_stop"}


def serve(
    answer: Answer, reply_headers: Mapping[str, str] | None = None
) -> AbstractContextManager[str]:
    """Yield the API's URL. It keeps no request, and `answer` can be called from several threads."""

    class ApiHandler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path.split("?")[0] != "/v1/messages":
                self.send_error(404)
                return
            headers = {name.lower(): value for name, value in self.headers.items()}
            answered = answer(Received(json.loads(body), headers, len(body)))
            if isinstance(answered, int):
                error = {"type": "invalid_request_error", "message": "the script refuses"}
                refusal = json.dumps({"type": "error", "error": error})
                self._send(answered, "application/json", refusal)
            else:
                stream = (f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in answered)
                self._send(200, "text/event-stream", "".join(stream))

        def _send(self, status: int, kind: str, text: str) -> None:
            body = text.encode()
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("request-id", _new_id("req"))
            for name, value in (reply_headers or {}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    return on_loopback(ApiHandler)


@contextmanager
def on_loopback(handler: Callable[..., BaseHTTPRequestHandler]) -> Iterator[str]:
    """Run an HTTP server in a thread, and yield its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def sealed_env(home: Path, api_url: str) -> dict[str, str]:
    """An environment that reaches the scripted API, and no real account or setting."""
    return {
        **processes.bare_env(home),
        **({} if sys.platform == "win32" else {"SHELL": "/bin/bash"}),
        "CLAUDE_CONFIG_DIR": str(home / ".claude"),
        "ANTHROPIC_BASE_URL": api_url,
        "ANTHROPIC_API_KEY": "scripted-not-a-key",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def _new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:24]}"
