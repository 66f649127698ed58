"""A stand-in for Ollama and for OpenAI-compatible servers, which fails as a test tells it to."""

import json
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

READ_TOKENS, WRITTEN_TOKENS = 30, 12
TOKENS = READ_TOKENS + WRITTEN_TOKENS


def says(text, ending="stop", *, counted=True):
    """A behaviour: a function of the request handler, which sends the reply."""

    def reply(handler):
        message = {"role": "assistant", "content": text}
        if handler.path.startswith("/v1"):
            body = {"choices": [{"message": message, "finish_reason": ending}]}
            counts = {"usage": {"prompt_tokens": READ_TOKENS, "completion_tokens": WRITTEN_TOKENS}}
        else:
            body = {"message": message, "done": True, "done_reason": ending}
            counts = {"prompt_eval_count": READ_TOKENS, "eval_count": WRITTEN_TOKENS}
        sends(body | (counts if counted else {}))(handler)

    return reply


def sends(body, status=200, **headers):
    def reply(handler):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        handler.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(data)

    return reply


def hangs(handler):
    handler.server.closing.wait()


def trickles(opening):
    def reply(handler):
        handler.wfile.write(opening)
        while not handler.server.closing.wait(0.02):
            handler.wfile.write(b"x")

    return reply


class ModelServer(ThreadingHTTPServer):
    """`models` maps a name to its behaviour, and `paths` overrides any path with one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.models = {"small:latest": says("A closure keeps its scope.")}
        self.details = {}  # what /api/tags says of a model
        self.shown = {}  # what /api/show says of it
        self.cold = set()
        self.paths = {}
        self.requests = []
        self.closing = threading.Event()

    @property
    def chats(self):
        return [request["body"] for request in self.requests if "chat" in request["path"]]

    def handle_error(self, request, client_address):
        """A client that hangs up is what several tests are about."""

    def usual(self, path, body):
        if "chat" in path:
            return self.models.get(body["model"], sends({"error": "model not found"}, 404))
        names = list(self.models)
        replies = {
            "/api/tags": {"models": [{"name": n, **self.details.get(n, {})} for n in names]},
            "/api/ps": {"models": [{"name": name} for name in names if name not in self.cold]},
            "/api/show": {"capabilities": ["completion"], **self.shown.get(body.get("model"), {})},
            "/api/generate": {"done": True, "done_reason": "load"},
            "/v1/models": {"data": [{"id": name} for name in names]},
        }
        return sends(replies[path]) if path in replies else sends({}, 404)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        self.server.requests.append({"path": self.path, "body": body, "headers": self.headers})
        (self.server.paths.get(self.path) or self.server.usual(self.path, body))(self)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def model_server():
    """Points OLLAMA_HOST, which each test has to itself, at a new stand-in."""
    with ModelServer() as server:
        os.environ["OLLAMA_HOST"] = server.address
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
