"""The mod of a `te install`. Settings cannot name one, but a plugin in skills/ is loaded."""

import json
import shutil
from pathlib import Path

from tokeneconomizer import __version__
from tokeneconomizer.base import files, paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.claude import folders, shell

NAME = paths.MOD_NAME
_MANIFEST, _LAUNCHER = ".claude-plugin/plugin.json", "hooks/launch.sh"
_MARK = "# Written by `te install`, and removed by `te uninstall`.\n"


def folder(config: str = "") -> Path:
    return Path(config or folders.config_dir(), "skills", NAME)


def require_free_place() -> None:
    if any(folder().glob("*")) and not _is_ours(folder()):
        raise UserError(f"{folder()} holds files that te did not write; move it and try again")


def install(python: str, launcher: str) -> bool:
    """Returns False where it was installed just so already."""
    stale = _stale(python, launcher)
    for name, content in stale.items():
        files.write_atomic(folder() / name, content)
    return bool(stale)


def is_current(python: str, launcher: str) -> bool:
    return not _stale(python, launcher)


def uninstall(config: str = "") -> None:
    if _is_ours(folder(config)):
        shutil.rmtree(folder(config))


def _is_ours(place: Path) -> bool:
    return not place.is_symlink() and _read(place / _LAUNCHER).startswith(_MARK.encode())


def _stale(python: str, launcher: str) -> dict[str, bytes]:
    wanted = _wanted(python, launcher)
    return {name: content for name, content in wanted.items() if _read(folder() / name) != content}


def _wanted(python: str, launcher: str) -> dict[str, bytes]:
    """The host imports nothing from outside a plugin, so the modules are copied.

    The launcher comes first, as it marks the folder, and the manifest last, as it switches it on.
    """
    start = f"{_MARK}unset CLAUDE_PLUGIN_DATA\nTE_PYTHON={shell.quote(python)} exec sh"
    fault = launcher.removesuffix("launch.sh") + "fault.sh"
    scripts = {
        _LAUNCHER: f'{start} {shell.quote(launcher)} "$1" installed\n',
        "hooks/fault.sh": f'{start} {shell.quote(fault)} "$@"\n',
    }
    modules = sorted(Path(paths.plugin_root(), "hooks").glob("*.js"))
    manifest = {"name": NAME, "version": __version__, "description": "The mod of `te install`"}
    return {
        **{name: script.encode(errors="surrogateescape") for name, script in scripts.items()},
        **{f"hooks/{module.name}": module.read_bytes() for module in modules},
        "hooks/hooks.json": json.dumps({"modules": ["./register.js"], "hooks": {}}).encode(),
        _MANIFEST: json.dumps(manifest).encode(),
    }


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
