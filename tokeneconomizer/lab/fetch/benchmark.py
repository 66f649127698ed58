"""Starting, resuming and repairing a fetch run."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.lab.fetch import methods as call
from tokeneconomizer.lab.fetch import tasks
from tokeneconomizer.lab.fetch.methods import BUILT_IN, Method
from tokeneconomizer.lab.run import CallResult, StoredRun
from tokeneconomizer.lab.runformat import CorpusCase, Slot
from tokeneconomizer.lab.session.server import on_loopback

KIND = "fetch"
TIMEOUT = 30.0


class Benchmark:
    """The tasks and methods of a run. They are all checked before any call is made."""

    def __init__(self, path: Path | None, methods: Sequence[Method], timeout: float, cwd: str):
        if twice := [name for name, n in Counter(m.name for m in methods).items() if n > 1]:
            raise UserError(f"two methods are named {twice[0]}; write each as NAME=TEMPLATE")
        if not os.path.isdir(cwd):
            raise UserError(f"the methods ran in {cwd}, which is gone; restore it")
        self.path, self.timeout, self.cwd = path, timeout, cwd
        self.tasks = tasks.load(path or tasks.SHIPPED)
        self.methods = {method.name: method for method in methods}
        self.fingerprints = {method.name: method.fingerprint(cwd) for method in methods}

    def start(self, folder: Path) -> StoredRun:
        names, plan = list(self.methods), []
        for number, case in enumerate(self.tasks.cases):  # The methods take turns to go first.
            first = number % len(names)
            plan += [Slot(case.id, name) for name in names[first:] + names[:first]]
        config = {
            "tasks": self.path and str(self.path.absolute()),
            "methods": {name: method.template for name, method in self.methods.items()},
            "timeout": self.timeout,
            "cwd": self.cwd,
        }
        return StoredRun.start(folder, KIND, self.tasks.cases, config, plan)

    def execute(self, run: StoredRun, advance: Callable[[int], None]) -> None:
        with served(self.tasks) as address:

            def perform(slot: Slot, case: CorpusCase) -> CallResult:
                method, url = self.methods[slot.variant], case.input["url"]
                url = address + url.removeprefix(tasks.SITE) if url.startswith(tasks.SITE) else url
                result = call.fetch(method, url, case.input["timeout"] or self.timeout, self.cwd)
                result.details |= {
                    "url": url,
                    "site": address,
                    "template": method.template,
                    "timeout": self.timeout,
                    "executable": self.fingerprints[method.name],
                }
                return result

            run.execute(perform, advance)


def new(path: Path | None, methods: Sequence[str], timeout: float | None) -> Benchmark:
    parsed = [Method.parse(written) for written in methods or BUILT_IN]
    return Benchmark(path, parsed, timeout or TIMEOUT, os.getcwd())


def repair(
    run: StoredRun,
    path: Path | None,
    methods: Sequence[str],
    timeout: float | None,
    cause: str | None,
    chosen: Sequence[str],
) -> Benchmark:
    """Make pending the calls that the cause touches. No call is chosen for having failed."""
    if run.manifest.kind != KIND:
        raise UserError(f"{run.folder} is a {run.manifest.kind} run, not a fetch run")
    config = run.manifest.config
    templates = config["methods"] | {c.slot.variant: c.details["template"] for c in run.calls}
    named = [
        Method(text, templates[text]) if text in templates else Method.parse(text)
        for text in methods
    ]
    _require_known("method", [method.name for method in named], list(templates))
    _require_known("task", chosen, list(run.cases))
    templates |= {method.name: method.template for method in named}
    before = run.calls[-1].details["timeout"] if run.calls else config["timeout"]
    benchmark = Benchmark(
        path or (Path(config["tasks"]) if config["tasks"] else None),
        [Method(name, template) for name, template in templates.items()],
        timeout or before,
        config["cwd"],
    )
    if not run.finished:  # an interrupted repair goes on
        return benchmark

    touched = _touched(run, benchmark, cause, benchmark.timeout != before)
    if chosen or named:
        touched |= {
            slot
            for slot in run.manifest.plan
            if (not chosen or slot.case in chosen)
            and (not named or slot.variant in (method.name for method in named))
        }
    if not touched:
        raise UserError(
            "no task, method or timeout has changed in a way that this cause explains; "
            "name what it touches with --task or --method"
        )
    run.rerun(touched, cause, benchmark.tasks.cases)
    return benchmark


def _touched(
    run: StoredRun, benchmark: Benchmark, cause: str | None, new_timeout: bool
) -> set[Slot]:
    """The calls that can be seen to be stale. A change must be one that the cause explains."""
    now = {case.id: case for case in benchmark.tasks.cases}
    if set(now) != set(run.cases):
        raise UserError("tasks were added or removed, which needs a new run")
    touched: set[Slot] = set()
    for slot, made in run.counted().items():
        case, old = now[slot.case], run.cases[slot.case]
        template = benchmark.methods[slot.variant].template
        explained_by: tuple[str, ...] = ()
        if case.input != old.input:
            what, explained_by = f"the task {case.id}", ("input", "source", "runtime")
        elif template != made.details["template"]:
            what, explained_by = f"the method {slot.variant}", ("provider", "runtime")
        elif new_timeout and not case.input["timeout"]:
            what, explained_by = "the timeout", ("runtime",)
        if explained_by and cause not in (None, *explained_by):
            raise UserError(f"{what} has changed, and the cause of that is {explained_by[0]}")
        new_version = benchmark.fingerprints[slot.variant] != made.details["executable"]
        new_source = any(
            case.expected.get(k) != old.expected.get(k) for k in ("source", "reference")
        )
        if (
            explained_by
            or (cause == "provider" and new_version)
            or (cause == "source" and new_source)
        ):
            touched.add(slot)
    return touched


def _require_known(what: str, names: Sequence[str], known: list[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise UserError(f"the run has no {what} {unknown[0]}, only: {', '.join(known)}")


@contextmanager
def served(loaded: tasks.Tasks) -> Iterator[str]:
    """Serve the task file's own pages on loopback. Yields their address, or "" if it has none."""
    if loaded.site is None:
        yield ""
        return
    routes, stopping = {route.path: route for route in loaded.routes}, threading.Event()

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

    with on_loopback(partial(SiteHandler, directory=loaded.site)) as address:
        try:
            yield address
        finally:
            stopping.set()
