"""Released import paths that the product no longer uses. Only a failed look-up leads here.

A module that moved whole is in MOVED, and its old path gives the very same module. Released names
that a module has lost are in the file here that is named for its present path, or for its last one
if it is gone: `host_tool_uses.py` for `host.tool_uses`. They do their old job through today's code.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

_PACKAGE = "tokeneconomizer."
MOVED = {
    "bench.ab.processes": "bench.processes",
    "compress.command": "shell.command",
    "compress.programs": "shell.programs",
    "compress.shell": "shell.lexer",
    "compress.web": "web",
    "hook.originals": "host.originals",
    "host.prefix": "transcript.prefix",
    "host.transcripts": "transcript",
    "host.trims": "trim.trims",
    "host.user_settings": "install.user_settings",
    "manage.install": "install.registration",
    "manage.trim": "trim.changes",
    "manage.trim_history": "trim.history",
    "manage.trim_text": "report.trim_text",
    "report.audit.requests": "cost.requests",
    "report.audit.tally": "cost.tally",
}


class _Alias:
    """A loader that puts another module in the new one's place."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = self._module


def find_spec(name: str) -> ModuleSpec | None:
    module = _moved(name) or _shim(name)
    return ModuleSpec(name, _Alias(module)) if module else None  # type: ignore[arg-type]


def find_name(module: str, attribute: str) -> object:
    if not hasattr(shim := _shim(module), attribute):
        raise AttributeError(f"module {module!r} has no attribute {attribute!r}")
    return getattr(shim, attribute)


def _moved(name: str) -> ModuleType | None:
    for old, new in MOVED.items():
        if f"{name}.".startswith(f"{_PACKAGE}{old}."):
            return import_module(name.replace(old, new, 1))
    return None


def _shim(name: str) -> ModuleType | None:
    shim = f"{__name__}.{name.removeprefix(_PACKAGE).replace('.', '_')}"
    return import_module(shim) if PathFinder.find_spec(shim, __path__) else None
