"""`te install` and `te uninstall`: the hooks in the user's settings, and the slash command."""

import json
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from tokeneconomizer.base import files, paths, process
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.values import table, tables
from tokeneconomizer.claude import folders, hook_shell, shell, versions
from tokeneconomizer.claude.configured import is_own_command
from tokeneconomizer.claude.install import mod, target, user_settings
from tokeneconomizer.claude.install.user_settings import Settings
from tokeneconomizer.claude.versions import Version

_PLUGIN_ONLY = "\nIf `te` is not found"  # the skill's last paragraph
_BEFORE_LAUNCHER = re.compile(r'<#"; (.*)/bin/sh .*#> >\$null; (.*)try ')


def install(host: target.Target | None = None) -> bool:
    """Returns False where it was installed just so already."""
    if _is_the_hosts_copy():  # its files move with each update, and the hooks would name old ones
        raise UserError("this te is the marketplace plugin's, which needs no `te install`")
    skill = _skill_dir()
    if (skill / "SKILL.md").exists() and not _marker().exists():
        raise UserError(f"{skill} holds a skill that te did not write; move it and try again")
    mod.require_free_place()
    host = host or target.current()
    host.require_support()
    wanted = wanted_hooks(host.version)

    def edit(settings: Settings) -> None:
        if _own_hooks(settings) != wanted:
            remove_hooks(settings)
            hooks = user_settings.section(settings, "hooks", {})
            for event, groups in wanted.items():
                user_settings.section(hooks, event, []).extend(groups)

    changed = user_settings.add(edit)
    # hooks/launch.sh reads the marker, and then leaves each event to this install.
    files.write_atomic(_marker(), f"{_launcher()}\n".encode(errors="surrogateescape"))
    files.write_atomic(skill / "SKILL.md", _skill_text().encode(errors="surrogateescape"))
    return mod.install(_python()) or changed


def has_current_mod() -> bool:
    return mod.is_current(_python())


def uninstall(config: str = "") -> bool:
    """Returns False where there was nothing to remove. `config` is the host's folder by default."""
    changed = user_settings.take_back(remove_hooks, config)
    mod.uninstall(config)
    if not _marker(config).exists():
        return changed
    skill = _skill_dir(config)
    files.remove(skill / "SKILL.md")
    files.remove(_marker(config))
    for folder in (skill, skill.parent):
        if not folder.is_symlink() and not any(folder.iterdir()):
            folder.rmdir()
    return True


def misplaced() -> list[str]:
    """The folder, if any, that an earlier te wrote to by taking CLAUDE_CONFIG_DIR for a list."""
    in_use = os.path.realpath(folders.config_dir())
    return [first for first in folders.listed_dirs()[:1] if os.path.realpath(first) != in_use]


def left_out(version: Version) -> list[str]:
    """The plugin's events that this host does not know."""
    return [event for event in _plugin_hooks() if not versions.knows_event(version, event)]


def wanted_hooks(version: Version | None = None) -> dict[str, list[Any]]:
    """The plugin's hooks that the host knows, naming this interpreter and this launcher."""
    unknown = left_out(version or target.current().version)
    hooks = {event: groups for event, groups in _plugin_hooks().items() if event not in unknown}
    start = f"TE_PYTHON={shell.quote(_python())} /bin/sh {shell.quote(_launcher())}"
    for event, groups in hooks.items():
        words = (_launcher().removesuffix(".sh") + ".ps1", event, "installed", _python())
        in_powershell = f"try {{ {hook_shell.powershell_words(*words)} 2>$null }} catch {{}}"
        for hook in (hook for group in groups for hook in group["hooks"]):
            # In each shell, a step's line first looks whether the mod has answered it.
            posix, powershell = _BEFORE_LAUNCHER.findall(hook["command"])[0]
            # Without `|| true`, a launcher that pip has removed would exit 2 and block prompts.
            posix += f"{start} {event} installed || true"
            hook["command"] = hook_shell.command(posix, powershell + in_powershell)
    return hooks


def installed_hooks() -> dict[str, list[Any]]:
    return _own_hooks(user_settings.read())


def installed_programs() -> list[str]:
    """The interpreter and the launcher that the installed hooks run."""
    groups = [group for groups in installed_hooks().values() for group in groups]
    line = next(h["command"] for g in groups for h in g["hooks"] if _is_own(h))
    words = shlex.split(line[line.index("TE_PYTHON=") : line.rindex(" installed || true")])
    python, launcher = (
        os.fsdecode(word.encode(errors="surrogateescape"))
        for word in (words[0].removeprefix("TE_PYTHON="), words[2])
    )
    return [python or sys.executable, launcher]


def te_command(subcommand: str) -> str:
    """A line for the host's shell that runs `te` whatever the PATH, and after an update too."""
    program, *words = *_te_words(), subcommand
    on_windows = f"{program}.cmd" if process.built_environment() else program
    return hook_shell.command(
        shlex.join([program, *words]), hook_shell.powershell_words(on_windows, *words)
    )


def _te_words() -> list[str]:
    if not process.built_environment():
        return [mod.for_host(sys.executable), "-P", "-m", paths.NAME]
    unversioned = _plugin_store() / "marketplaces" / paths.NAME
    root = unversioned if _is_the_hosts_copy() and unversioned.is_dir() else paths.plugin_root()
    return [mod.for_host(Path(root, "bin", "te"))]


def _plugin_hooks() -> dict[str, list[Any]]:
    return dict(json.loads(Path(paths.plugin_root(), "hooks", "hooks.json").read_bytes())["hooks"])


def _plugin_store() -> Path:
    return Path(folders.config_dir(), "plugins")


def _is_the_hosts_copy() -> bool:
    return Path(paths.plugin_root()).resolve().is_relative_to(_plugin_store().resolve())


def _python() -> str:
    """Empty where the launcher, left to itself, keeps its own environment up to date."""
    return "" if process.built_environment() else mod.for_host(sys.executable)


def _launcher() -> str:
    return mod.for_host(Path(paths.plugin_root(), "hooks", "launch.sh"))


def _skill_dir(config: str = "") -> Path:
    return Path(config or folders.config_dir(), "skills", paths.NAME)


def _marker(config: str = "") -> Path:
    return _skill_dir(config) / "launcher"


def _skill_text() -> str:
    """The skill, naming `te` in full: this environment may not be on the host's PATH."""
    text = Path(paths.plugin_root(), "skills", paths.NAME, "SKILL.md").read_text("utf-8")
    text, te = text.partition(_PLUGIN_ONLY)[0], shlex.join(_te_words())
    return text.replace("`te ", f"`{te} ").replace("Bash(te ", f"Bash({te} ")


def _is_own(hook: object) -> bool:
    return is_own_command(table(hook).get("command"))


def _own_hooks(settings: Settings) -> dict[str, list[Any]]:
    """By event, the groups that hold one of our hooks."""
    found = {
        event: [group for group in tables(groups) if any(map(_is_own, tables(group.get("hooks"))))]
        for event, groups in table(settings.get("hooks")).items()
    }
    return {event: groups for event, groups in found.items() if groups}


def remove_hooks(settings: Settings) -> None:
    for event, groups in _own_hooks(settings).items():
        for group in groups:
            group["hooks"] = [hook for hook in group["hooks"] if not _is_own(hook)]
            if not group["hooks"]:
                settings["hooks"][event].remove(group)
        user_settings.drop_if_empty(settings["hooks"], event)
        user_settings.drop_if_empty(settings, "hooks")
