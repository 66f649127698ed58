"""The mod of a `te install`. Settings cannot name one, but a plugin in skills/ is loaded."""

import json
import os
import shutil
from pathlib import Path

from tokeneconomizer import __version__
from tokeneconomizer.base import files, paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.claude import configured, folders

NAME = paths.MOD_NAME
_MANIFEST, _LOCATION = ".claude-plugin/plugin.json", "hooks/installed.js"
_MARK = b"Written by `te install`, and removed by `te uninstall`."


def folder(config: str = "") -> Path:
    return Path(config or folders.config_dir(), "skills", NAME)


def require_free_place() -> None:
    if any(folder().glob("*")) and not _is_ours(folder()):
        raise UserError(f"{folder()} holds files that te did not write; move it and try again")


def install(python: str) -> bool:
    """Returns False where it was installed just so already."""
    if is_current(python):
        return False
    wanted = {folder() / name: content for name, content in _wanted(python).items()}
    for path, content in wanted.items():
        files.write_atomic(path, content)
    for path in folder().glob("hooks/*"):
        if path.is_file() and path not in wanted:  # another version's
            files.remove(path)
    return True


def is_current(python: str) -> bool:
    return all(_read(folder() / name) == content for name, content in _wanted(python).items())


def uninstall(config: str = "") -> None:
    if _is_ours(folder(config)):
        shutil.rmtree(folder(config))


def for_host(path: str | Path) -> str:
    """A path as the host's shell reads it: UTF-8 in any locale, and with slashes on Windows."""
    return os.fsencode(Path(path).as_posix()).decode(errors="surrogateescape")


def _is_ours(place: Path) -> bool:
    first_lines = (_read(path).partition(b"\n")[0] for path in place.glob("hooks/*"))
    return not place.is_symlink() and any(line.endswith(_MARK) for line in first_lines)


def _wanted(python: str) -> dict[str, bytes]:
    """The host imports nothing from outside a plugin, so the modules are copied.

    The location comes first, as it marks the folder, and the manifest last, as it switches it on.
    """
    code, root = for_host(Path(paths.PACKAGE).parent), for_host(paths.plugin_root())
    location = json.dumps({"python": python, "code": code, "root": root})
    modules = sorted(Path(paths.plugin_root(), "hooks").glob("*.js"))
    copies = {f"hooks/{module.name}": module.read_bytes() for module in modules}
    del copies[_LOCATION]
    manifest = {
        "name": _plugin_name(),
        "version": __version__,
        "description": "The mod of `te install`",
    }
    return {
        _LOCATION: b"// %s\nexport default %s;\n" % (_MARK, location.encode()),
        **copies,
        "hooks/hooks.json": json.dumps({"modules": ["./register.js"], "hooks": {}}).encode(),
        _MANIFEST: json.dumps(manifest).encode(),
    }


def _plugin_name() -> str:
    """The host names the recall tool after it, but loads only one plugin of a name."""
    is_taken = configured.install_folders(f"{paths.NAME}@{paths.NAME}")
    return NAME if is_taken else paths.NAME


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
