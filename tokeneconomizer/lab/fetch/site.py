"""A task file's own pages, served on loopback for as long as its calls take."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tokeneconomizer.lab.fetch.tasks import Tasks


@contextmanager
def served(tasks: Tasks) -> Iterator[str]:
    """Yields the site's address, or "" where the task file has no site."""
    if tasks.site is None:
        yield ""
        return
    routes, stopping = {route.path: route for route in tasks.routes}, threading.Event()

    class SiteHandler(SimpleHTTPRequestHandler):
        def do_GET(self) -> None:
            route = routes.get(self.path.partition("?")[0])
            if route and stopping.wait(route.delay):
                return
            with suppress(ConnectionError):  # the method gave up, or was stopped
                if route and route.location:
                    self.send_response(302 if route.status == 200 else route.status)
                    self.send_header("Location", route.location)
                    self.send_header("Content-Length", "0")
                    self.end_headers()
                elif route and route.status != 200:
                    self.send_error(route.status)
                else:
                    super().do_GET()

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SiteHandler, directory=tasks.site)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            stopping.set()
            server.shutdown()
