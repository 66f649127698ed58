"""The settings and plugins that Claude Code has loaded, found as it finds them."""

import os
import sys

from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table, tables, text
from tokeneconomizer.claude import command_line, folders, settings_files, versions

MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}.get(sys.platform, "/etc/claude-code")


def settings_layers(project: str) -> list[tuple[str, Json]]:
    """Each source of settings with its content, the weakest first."""
    files = [folders.user_settings(), *(project_settings(project) if project else [])]
    managed = [os.path.join(MANAGED, "managed-settings.json")]
    managed += entries(os.path.join(MANAGED, "managed-settings.d"))
    return [
        *((path, read(path)) for path in dict.fromkeys(files)),
        *from_option("--settings", project),
        *((path, read(path)) for path in managed),
    ]


def managed_by_option() -> list[Json]:
    """All that --managed-settings asks for. The host itself keeps only some of it."""
    return [layer for _, layer in from_option("--managed-settings", "")]


def project_settings(folder: str) -> list[str]:
    names = ("settings.json", "settings.local.json")
    return [os.path.join(folder, ".claude", name) for name in names]


def from_option(option: str, project: str) -> list[tuple[str, Json]]:
    """What an option of the running host holds: JSON, or the path of a file of it."""
    return [
        (option, _parse(value))
        if value.startswith("{")
        else (path := os.path.join(project, value), read(path))
        for value in command_line.values(option)
    ]


def bash_output_chars(project: str) -> int | None:
    """The setting that moves the host's limits on a command's output."""
    if versions.is_running_before(versions.BASH_OUTPUT_SETTING):
        return None
    chosen = (layer.get("bashOutputMaxChars") for _, layer in reversed(settings_layers(project)))
    return next((chars for chars in chosen if isinstance(chars, int) and chars > 0), None)


def enabled_plugins(project: str) -> list[tuple[str, str]]:
    """The name and folder of each plugin that is switched on."""
    roots = [
        (key.partition("@")[0], root)
        for key in enabled_keys(settings_layers(project))
        for root in install_folders(key)
    ]
    given = os.environ.get("CLAUDE_CODE_PLUGIN_DIRS", "").split(os.pathsep)
    for folder in filter(None, [*command_line.values("--plugin-dir"), *given]):
        root = os.path.join(project, os.path.expanduser(folder))
        roots.append((plugin_name(root), root))
    return roots


def enabled_keys(layers: list[tuple[str, Json]]) -> list[str]:
    """The NAME@MARKETPLACE of each plugin that these settings switch on."""
    enabled: Json = {}
    for _, layer in layers:
        enabled.update(table(layer.get("enabledPlugins")))
    return [key for key, is_on in enabled.items() if is_on]


def plugin_store() -> str:
    moved = os.path.expanduser(os.environ.get("CLAUDE_CODE_PLUGIN_CACHE_DIR", ""))
    return moved or os.path.join(folders.config_dir(), "plugins")


def install_folders(key: str) -> list[str]:
    installed = table(read(os.path.join(plugin_store(), "installed_plugins.json")).get("plugins"))
    return [str(i["installPath"]) for i in one_or_many(installed.get(key)) if "installPath" in i]


def plugin_name(root: str) -> str:
    return str(manifest(root).get("name") or os.path.basename(root))


def status_line_command(project: str) -> str:
    lines = [table(layer.get("statusLine")) for _, layer in settings_layers(project)]
    return next((c for line in reversed(lines) if isinstance(c := line.get("command"), str)), "")


def servers_of_hooks(project: str) -> set[str]:
    """The MCP servers that a hook calls."""
    return {
        server
        for _, layer in settings_layers(project)
        for groups in table(layer.get("hooks")).values()
        for group in tables(groups)
        for hook in tables(group.get("hooks"))
        if (server := text(hook.get("server")))
    }


def skills_used() -> set[str]:
    """By the host's own count, which outlasts the transcripts."""
    states = map(settings_files.read, folders.state_files())
    return {name for state in states for name in table(state.get("skillUsage"))}


def is_own_command(command: object) -> bool:
    """Whether `te install` wrote this hook command."""
    return isinstance(command, str) and "launch.sh" in command and " installed || true" in command


def manifest(root: str) -> Json:
    return read(os.path.join(root, ".claude-plugin", "plugin.json"))


def entries(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except OSError:
        return []


def read(path: str) -> Json:
    return _parse(settings_files.text(path))


def one_or_many(value: object) -> list[Json]:
    return tables(value) or tables([value])


def _parse(written: str) -> Json:
    """What is not JSON keeps its text, in which the host may still find a hook."""
    content = jsonlite.parsed(written or "{}")
    return {"unparsed": written} if content is None else table(content)
