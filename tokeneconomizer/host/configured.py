"""The settings, plugins and hooks that Claude Code has loaded, found as it finds them."""

import os
import sys

from tokeneconomizer.base import paths
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table, tables, text
from tokeneconomizer.host import folders, settings_files

_MANAGED = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": r"C:\Program Files\ClaudeCode",
}.get(sys.platform, "/etc/claude-code")
_REWRITING_EVENT = "PostToolUse"


def settings_layers(project: str) -> list[tuple[str, Json]]:
    """Each source of settings with its content, the weakest first."""
    sources = [folders.user_settings()]
    if project:
        names = ("settings.json", "settings.local.json")
        sources += [os.path.join(project, ".claude", name) for name in names]
    sources += [os.path.join(project, s) if s[:1] != "{" else s for s in _host_option("--settings")]
    sources.append(os.path.join(_MANAGED, "managed-settings.json"))
    sources += _entries(os.path.join(_MANAGED, "managed-settings.d"))
    return [
        ("--settings", _parse(source)) if source[:1] == "{" else (source, _read(source))
        for source in dict.fromkeys(sources)
    ]


def managed_by_option() -> list[Json]:
    """All that --managed-settings asks for. The host itself keeps only some of it."""
    return [_parse(written) for written in _host_option("--managed-settings")]


def enabled_plugins(project: str) -> list[tuple[str, str]]:
    """The name and folder of each plugin that is switched on."""
    enabled: Json = {}
    for _, layer in settings_layers(project):
        enabled.update(table(layer.get("enabledPlugins")))
    store = os.path.join(folders.config_dir(), "plugins")
    installed = table(_read(os.path.join(store, "installed_plugins.json")).get("plugins"))
    roots = [
        (key.partition("@")[0], str(install["installPath"]))
        for key, installs in installed.items()
        if enabled.get(key)
        for install in _one_or_many(installs)
        if "installPath" in install
    ]
    for folder in _host_option("--plugin-dir"):
        root = os.path.join(project, folder)
        roots.append((str(_manifest(root).get("name") or os.path.basename(root)), root))
    return roots


def status_line_command(project: str) -> str:
    lines = [table(layer.get("statusLine")) for _, layer in settings_layers(project)]
    return next((c for line in reversed(lines) if isinstance(c := line.get("command"), str)), "")


def other_output_hooks(tool: str, project: str) -> list[str]:
    """Where another hook is configured that could rewrite this tool's output."""
    sources = settings_layers(project)
    for name, root in enabled_plugins(project):
        if name != paths.NAME:
            sources += [(f"the plugin {name}", hooks) for hooks in _plugin_hooks(root)]
    found = [source for source, content in sources if _hooks_on(tool, content)]
    return list(dict.fromkeys([*found, *_front_matter_hooks(project)]))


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


def _hooks_on(tool: str, content: Json) -> bool:
    if _REWRITING_EVENT in content.get("unparsed", ""):
        return True  # in doubt
    return any(
        _matches(str(group.get("matcher") or "*"), tool)
        for group in _one_or_many((table(content.get("hooks")) or content).get(_REWRITING_EVENT))
        for hook in _one_or_many(group.get("hooks"))
        # The host does not wait for an async hook, so its reply replaces nothing.
        if not hook.get("async") and not is_own_command(hook.get("command"))
    )


def _matches(matcher: str, tool: str) -> bool:
    names = matcher.replace(",", "|").replace(" ", "").split("|")
    if all(name.replace("_", "").isalnum() for name in names):
        return tool in names
    import re  # costly, and few matchers are patterns

    try:
        return re.search(matcher, tool) is not None
    except re.error:  # "*", or JavaScript's syntax
        return True


def _plugin_hooks(root: str) -> list[Json]:
    declared = _manifest(root).get("hooks")
    entries = ["hooks/hooks.json", *(declared if isinstance(declared, list) else [declared])]
    return [_read(os.path.join(root, e)) if isinstance(e, str) else table(e) for e in entries]


def _front_matter_hooks(project: str) -> list[str]:
    """Skills and agents that declare such a hook. Their YAML is not parsed, so any one counts."""
    found = []
    for top in dict.fromkeys([folders.config_dir(), os.path.join(project, ".claude")]):
        skills = [
            os.path.join(skill, "SKILL.md") for skill in _entries(os.path.join(top, "skills"))
        ]
        for path in skills + _entries(os.path.join(top, "agents")):
            front_matter = settings_files.text(path).partition("\n---")[0]
            if front_matter.startswith("---") and f" {_REWRITING_EVENT}:" in front_matter:
                found.append(path)
    return found


def _host_option(option: str) -> list[str]:
    """The values of an option on the running host's command line, where /proc shows it."""
    try:
        with open(f"/proc/{int(os.environ['CLAUDE_PID'])}/cmdline", "rb") as file:
            words = os.fsdecode(file.read()).split("\0")
    except (KeyError, ValueError, OSError):
        return []
    values = [words[i + 1] for i, word in enumerate(words[:-1]) if word == option]
    values += [word.partition("=")[2] for word in words if word.startswith(option + "=")]
    return [value.strip() for value in values]


def _manifest(root: str) -> Json:
    return _read(os.path.join(root, ".claude-plugin", "plugin.json"))


def _entries(folder: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except OSError:
        return []


def _read(path: str) -> Json:
    return _parse(settings_files.text(path))


def _parse(written: str) -> Json:
    """What is not JSON keeps its text, in which the host may still find a hook."""
    content = settings_files.parse(written)
    return {"unparsed": written} if content is None else content


def _one_or_many(value: object) -> list[Json]:
    return tables(value) or tables([value])
