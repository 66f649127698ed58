"""One JSON request under a deadline. It uses no proxy and follows no redirect."""

import http.client
import socket
import threading
import time
from contextlib import suppress

from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.local.models.address import Address
from tokeneconomizer.local.models.results import ModelFailure

MAX_REPLY_BYTES = 4_000_000
_TOO_LONG = (b"context length", b"context_length", b"context size", b"context window", b"too long")


def request(address: Address, path: str, body: Json | None, deadline: float) -> Json:
    """GET, or POST a body. `deadline` is on the monotonic clock. Raises ModelFailure."""
    seconds = max(deadline - time.monotonic(), 0)
    exchange = _Exchange(address, path, body, seconds)
    # A socket's timeout starts anew with each byte, and does not cover a name's look-up.
    worker = threading.Thread(target=exchange.run, daemon=True)
    try:
        if seconds:
            worker.start()
            worker.join(seconds)
        outcome, connected = exchange.outcome, exchange.socket is not None
    finally:
        exchange.hang_up()
    if outcome is None:
        if seconds and not connected:
            raise ModelFailure("no_server", f"no connection to {address} in {seconds:.1f} s")
        raise ModelFailure("timeout")
    if isinstance(outcome, ModelFailure):
        raise outcome
    return _read(*outcome)


class _Exchange:
    def __init__(self, address: Address, path: str, body: Json | None, seconds: float) -> None:
        secure = address.scheme == "https"
        connection = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        # The timeout ends a worker that was abandoned while it connected, and so has no socket yet.
        self._connection = connection(address.host, address.port, timeout=seconds + 1)
        self._address, self._path, self._body = address, path, body
        self._abandoned = False
        self.socket: socket.socket | None = None
        self.outcome: tuple[int, bytes] | ModelFailure | None = None

    def run(self) -> None:
        try:
            self._connection.connect()
            self.socket = self._connection.sock
            if not self._abandoned:
                self.outcome = self._exchange()
        except (OSError, http.client.HTTPException, ValueError) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            gone = self.socket is None or isinstance(error, ConnectionError)
            name = "no_server" if gone else "malformed_reply"
            self.outcome = ModelFailure(name, f"{self._address}: {cause}")
        finally:
            self._connection.close()

    def hang_up(self) -> None:
        """Wakes the worker, and tells the server to stop generating."""
        self._abandoned = True
        if self.socket:
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_RDWR)

    def _exchange(self) -> tuple[int, bytes]:
        headers = {"Content-Type": "application/json", "Accept": "application/json"}
        if self._address.key:
            headers["Authorization"] = f"Bearer {self._address.key}"
        data = None if self._body is None else jsonlite.dumps(self._body).encode()
        self._connection.request("POST" if data else "GET", self._path, data, headers)
        with self._connection.getresponse() as response:
            return response.status, response.read(MAX_REPLY_BYTES + 1)


def _read(status: int, data: bytes) -> Json:
    if status != 200:
        # An error's text may quote the prompt, so it is looked at and never kept.
        if status == 413 or (status == 400 and any(sign in data.lower() for sign in _TOO_LONG)):
            raise ModelFailure("prompt_too_long", status=status)
        if status == 503 and b"loading" in data.lower():
            raise ModelFailure("model_loading", status=status)
        raise ModelFailure("http_error", f"HTTP {status}", status=status)
    try:
        value = jsonlite.loads(data.decode()) if len(data) <= MAX_REPLY_BYTES else None
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise ModelFailure("malformed_reply", "not a JSON object")
    return value
