"""Where the plugin keeps things. `TE_HOME` moves them all."""

import os
import sys

NAME = "tokeneconomizer"
MOD_NAME = f"{NAME}-mod"  # the plugin in which `te install` puts the mod
PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_DATA_DIRS = {"linux": "~/.local/share", "darwin": "~/Library/Application Support"}


def home() -> str:
    if chosen := os.environ.get("TE_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    if usual := _DATA_DIRS.get(sys.platform):
        # What platformdirs answers, without its import; a test keeps the two equal.
        data = os.environ.get("XDG_DATA_HOME", "")
        return os.path.join(data if data[:1] == "/" else os.path.expanduser(usual), NAME)
    if sys.platform == "win32" and (local := os.environ.get("LOCALAPPDATA")):
        return os.path.join(local, NAME)  # as the launchers and the set-up find it
    from platformdirs import user_data_dir

    return user_data_dir(NAME, appauthor=False)


def settings_file() -> str:
    return os.path.join(home(), "config.toml")


def ledger_dir() -> str:
    return os.path.join(home(), "ledger")


def state_dir() -> str:
    """Caches and short-lived notes. Deleting the folder loses no record and no setting."""
    return os.path.join(home(), "state")


def plugin_root() -> str:
    """The folder that holds hooks/, skills/ and bin/: inside a wheel, or above a checkout."""
    bundled = os.path.join(PACKAGE, "plugin")
    return bundled if os.path.isdir(bundled) else os.path.dirname(PACKAGE)


def upwards(folder: str) -> list[str]:
    """The folder, and each one above it."""
    found: list[str] = []
    while folder and folder not in found[-1:]:
        found.append(folder)
        folder = os.path.dirname(folder)
    return found


def checkout_of(folder: str) -> str:
    """The top of the git checkout that holds the folder, or nothing."""
    return next((top for top in upwards(folder) if os.path.exists(os.path.join(top, ".git"))), "")
