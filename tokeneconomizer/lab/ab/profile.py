"""A Claude Code profile for one run: the user's own, without any trace of this plugin."""

import copy
import json
import os
from collections.abc import Iterator
from pathlib import Path

from tokeneconomizer.base import paths
from tokeneconomizer.claude import choices, configured, folders, mod, settings_files, window
from tokeneconomizer.claude.install import registration, user_settings
from tokeneconomizer.claude.install.mod import NAME as INSTALLED_MOD
from tokeneconomizer.claude.trim import changes, trims
from tokeneconomizer.lab import fingerprints, processes
from tokeneconomizer.lab.ab import redaction, sources

# The host reads and refreshes the login in this folder, or in its keychain entry. A copy would
# not work: a refresh replaces the token, and the user's own would no longer work.
LOGIN_FOLDER = "CLAUDE_SECURESTORAGE_CONFIG_DIR"
# Inherited when `te` is itself run from a session of Claude Code.
_OF_A_SESSION = (
    *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_ENV_FILE", "CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_"),
    *("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_", "CLAUDE_CODE_CHILD_"),
    *("CLAUDE_CODE_MESSAGING_", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_EXECPATH"),
)
# One of these that equals its mark was set by the mod, and not by the user.
_MARKS = {window.VARIABLE: mod.WINDOW_MARK, choices.LIFETIME_VARIABLE: choices.LIFETIME_MARK}
_ROUTING = ("ANTHROPIC_BASE_URL", "ANTHROPIC_MODEL", "CLAUDE_CODE_USE_")
_LINKED = (
    "agents",
    "commands",
    "hooks",
    "output-styles",
    "rules",
    "*.md",
    "*.sh",
    "*.py",
    "skills/*",
)
_HOLD_SECRETS = ("primaryApiKey", "mcpServers")  # in .claude.json
_HELPER_SECONDS = 30


def neutral_environment() -> dict[str, str]:
    """The user's environment, with nothing that tells of the plugin or of an arm."""
    dropped: tuple[str, ...] = ("TE_", "OLDPWD", *_OF_A_SESSION, *sources.GIT_REDIRECTS)
    dropped += tuple(n for n, mark in _MARKS.items() if os.environ.get(n) == os.environ.get(mark))
    return {name: value for name, value in os.environ.items() if not name.startswith(dropped)}


class UserProfile:
    """The user's profile is read once, so that every run gets the same."""

    def __init__(self) -> None:
        self._folder = Path(folders.config_dir())
        self._moved = bool(os.environ.get("CLAUDE_CONFIG_DIR"))
        self._state = settings_files.read(folders.state_files()[0])
        self.plugins = [root for name, root in configured.enabled_plugins("") if name != paths.NAME]
        self.trimmed = user_settings.read()
        registration.remove_hooks(self.trimmed)
        # The other plugins are named on the command line, so no profile installs any.
        for key in ("enabledPlugins", "extraKnownMarketplaces"):
            self.trimmed.pop(key, None)
        variables = user_settings.section(self.trimmed, "env", {})
        self.dropped_variables = [
            n for n in variables if n.startswith(("TE_", "CLAUDE_CONFIG_DIR"))
        ]
        for name in self.dropped_variables:
            del variables[name]
        self.untrimmed = copy.deepcopy(self.trimmed)
        trims.remove(self.untrimmed, changes.in_force())

    @property
    def has_trims(self) -> bool:
        return self.trimmed != self.untrimmed

    @property
    def servers(self) -> list[str]:
        return list(self._state.get("mcpServers") or ())

    def linked(self) -> list[Path]:
        """The instructions, skills, agents and scripts that a run's profile links to."""
        found = (path for pattern in _LINKED for path in self._folder.glob(pattern))
        return [path for path in found if path.name not in (paths.NAME, INSTALLED_MOD)]

    def fingerprint(self) -> str:
        """It covers the settings and the API route, to show a change when a trial is resumed."""
        route = {name: value for name, value in os.environ.items() if name.startswith(_ROUTING)}
        return fingerprints.of_bytes(json.dumps([self.trimmed, route], sort_keys=True).encode())

    def write(self, folder: Path, clone: Path, repo: str, *, trimmed: bool) -> dict[str, str]:
        """Make the profile in `folder`, and return the variables that select it."""
        (folder / "skills").mkdir(parents=True)
        (folder / "settings.json").write_text(
            json.dumps(self.trimmed if trimmed else self.untrimmed)
        )
        project = self._state.get("projects", {}).get(repo)
        state = {**self._state, "projects": {str(clone): project} if project else {}}
        (folder / ".claude.json").write_text(json.dumps(state))
        for path in self.linked():
            (folder / path.relative_to(self._folder)).symlink_to(path)
        login = os.environ.get(LOGIN_FOLDER, str(self._folder) if self._moved else "")
        return {"CLAUDE_CONFIG_DIR": str(folder), LOGIN_FOLDER: login}

    def secrets(self) -> Iterator[str]:
        """The stored credentials. Ask again after a run, since a login gets refreshed."""
        login_folder = Path(os.environ.get(LOGIN_FOLDER) or self._folder)
        login = settings_files.read(login_folder / ".credentials.json")
        scopes = [self._state, *self._state.get("projects", {}).values()]
        stored = [{key: scope.get(key) for key in _HOLD_SECRETS} for scope in scopes]
        return redaction.secrets_in([dict(os.environ), self.trimmed, stored, login])

    def helper_key(self) -> list[str]:
        """What the user's apiKeyHelper prints."""
        if not isinstance(helper := self.trimmed.get("apiKeyHelper"), str):
            return []
        environment = neutral_environment()
        ended = processes.complete(
            [processes.SH, "-c", helper], Path.cwd(), environment, _HELPER_SECONDS
        )
        return ended.stdout.decode(errors="replace").split()
