"""The scan for other hooks that could rewrite a tool's output, and so may be redacting it.

No scan is complete, so what cannot be looked into counts as such a hook.
"""

import os

from tokeneconomizer.base import paths
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table, tables, text
from tokeneconomizer.claude import command_line, configured, folders, settings_files

_UNREAD_LINE = "Claude Code's command line, which cannot be read"
_EVENT = "PostToolUse"
_WITH_FRONT_MATTER = ("skills", "commands", "agents")
_SDKS = ("sdk-ts", "sdk-py")  # their hooks are functions of the program that runs the host
_NOT_INSTALLED = ("builtin", "inline", "skills-dir")  # marketplaces in name only

Source = tuple[str, Json]  # where it is, in words, and the settings or hooks file found there


def on_output_of(tool: str, project: str) -> list[str]:
    """Where another hook or mod is configured that could rewrite this tool's output."""
    layers, tops = _layers(project), _claude_folders(project)
    sources, unknown = list(layers), _out_of_sight()
    for option, agents in configured.from_option("--agents", project):
        sources += [(option, table(agent)) for agent in agents.values()]
    documents = [os.path.join(top, kind) for top in tops for kind in _WITH_FRONT_MATTER]
    for name, root, entry in _plugins(project):
        if not os.path.isdir(root):  # an archive, or one that is yet to be installed
            unknown.append(f"the plugin {name}")
            continue
        sources += [(f"the plugin {name}", hooks) for hooks in hooks_files(root, entry)]
        documents += _documents(root, entry)
    found = [where for where, content in sources if content.get("modules") or _is_on(tool, content)]
    found += [path for top in documents for path in _markdown(top) if _declares_hook(path)]
    return list(dict.fromkeys([*found, *unknown]))


def hooks_among(sources: list[str]) -> list[str]:
    """Of what `on_output_of` found. An unread command line is no sign of a hook."""
    return [where for where in sources if where != _UNREAD_LINE]


def obstacle(sources: list[str]) -> str:
    """What `on_output_of` found, as a clause."""
    if found := hooks_among(sources):
        return f"another hook runs on it ({', '.join(found)}) and may be redacting it"
    return "Claude Code's command line cannot be read, and could name a hook that redacts it"


def has_other_mod(project: str) -> bool:
    files = (hooks for _, root, entry in _plugins(project) for hooks in hooks_files(root, entry))
    return any(hooks.get("modules") for hooks in files)


def _out_of_sight() -> list[str]:
    doubts = {
        "the program that runs Claude Code": os.environ.get("CLAUDE_CODE_ENTRYPOINT") in _SDKS,
        _UNREAD_LINE: command_line.words() is None,
        "--plugin-url": command_line.values("--plugin-url"),
    }
    return [where for where, applies in doubts.items() if applies]


def _layers(project: str) -> list[Source]:
    """With the settings above the project, and the host's copy of an organisation's."""
    files = [p for folder in _project_folders(project) for p in configured.project_settings(folder)]
    files.append(os.path.join(folders.config_dir(), "remote-settings.json"))
    return configured.settings_layers(project) + [(path, configured.read(path)) for path in files]


def _project_folders(project: str) -> list[str]:
    """The project, those above it in its repository, and a worktree's main checkout."""
    project = project and os.path.abspath(project)
    if not (top := paths.checkout_of(project)):
        return [project] if project else []
    found = [folder for folder in paths.upwards(project) if folder.startswith(top)]
    if link := settings_files.text(os.path.join(top, ".git")).removeprefix("gitdir:").strip():
        own = os.path.join(top, link)
        if common := settings_files.text(os.path.join(own, "commondir")).strip():
            shared = os.path.normpath(os.path.join(own, common))
            found.append(os.path.dirname(shared) if shared.endswith(".git") else shared)
    return found


def _claude_folders(project: str) -> list[str]:
    """Each folder whose skills, commands and agents the host loads."""
    added = command_line.values("--add-dir")
    for _, layer in configured.settings_layers(project):
        listed = table(layer.get("permissions")).get("additionalDirectories")
        added += map(text, _listed(listed))
    tops = _project_folders(project) + [os.path.join(project, os.path.expanduser(a)) for a in added]
    tops.append(configured.MANAGED)
    return list(dict.fromkeys([folders.config_dir(), *(os.path.join(t, ".claude") for t in tops)]))


def _plugins(project: str) -> list[tuple[str, str, Json]]:
    """The name, folder and marketplace entry of each other plugin that may be loaded."""
    found = [(name, root, table(None)) for name, root in configured.enabled_plugins(project)]
    for _, root, _ in list(found):  # --plugin-dir also takes a folder of plugins
        found += _plugins_in(root) if not configured.manifest(root) else []
    for top in _claude_folders(project):
        found += _plugins_in(os.path.join(top, "skills"))
    for key in configured.enabled_keys(_layers(project)):
        name, _, marketplace = key.partition("@")
        if marketplace not in _NOT_INSTALLED:
            entry, source = _marketplace_entry(name, marketplace)
            roots = [*configured.install_folders(key), *source]
            found += [(name, root, entry) for root in roots or [""]]
    return [plugin for plugin in found if plugin[0] not in (paths.NAME, paths.MOD_NAME)]


def _plugins_in(folder: str) -> list[tuple[str, str, Json]]:
    roots = filter(configured.manifest, configured.entries(folder))
    return [(configured.plugin_name(root), root, {}) for root in roots]


def _marketplace_entry(name: str, marketplace: str) -> tuple[Json, list[str]]:
    """The entry, and the plugin's folder in the marketplace, from which it may run in place."""
    store = configured.plugin_store()
    known = table(configured.read(os.path.join(store, "known_marketplaces.json")).get(marketplace))
    top = text(known.get("installLocation")) or os.path.join(store, "marketplaces", marketplace)
    listing = configured.read(top) or configured.read(
        os.path.join(top, ".claude-plugin", "marketplace.json")
    )
    entry = next((e for e in tables(listing.get("plugins")) if e.get("name") == name), {})
    source = os.path.join(top, text(entry.get("source")))
    return entry, [source] if text(entry.get("source")) and os.path.isdir(source) else []


def _declared(key: str, root: str, entry: Json) -> list[object]:
    return [*_listed(configured.manifest(root).get(key)), *_listed(entry.get(key))]


def hooks_files(root: str, entry: Json) -> list[Json]:
    return [
        configured.read(os.path.join(root, hooks)) if isinstance(hooks, str) else table(hooks)
        for hooks in ["hooks/hooks.json", *_declared("hooks", root, entry)]
    ]


def _documents(root: str, entry: Json) -> list[str]:
    """The files and folders that hold a plugin's skills, commands and agents."""
    declared = [path for kind in _WITH_FRONT_MATTER for path in _declared(kind, root, entry)]
    named = [*_WITH_FRONT_MATTER, "SKILL.md", *filter(None, map(text, declared))]
    return [os.path.join(root, path) for path in named]


def _markdown(path: str, depth: int = 5) -> list[str]:
    """The file, or those in the folder. Of a skill's folder the host loads one file."""
    if path.endswith(".md") and os.path.isfile(path):
        return [path]
    if os.path.isfile(skill := os.path.join(path, "SKILL.md")):
        return [skill]
    inner = configured.entries(path) if depth else []
    return [file for entry in inner for file in _markdown(entry, depth - 1)]


def _declares_hook(path: str) -> bool:
    """The YAML is not parsed, so a hook on any tool counts."""
    written = settings_files.text(path).lstrip()
    front_matter = written.partition("\n---")[0] if written.startswith("---") else ""
    keys = front_matter.replace('"', "").replace("'", "").replace(" ", "")
    return f"{_EVENT}:" in keys and "hooks:" in keys


def _is_on(tool: str, content: Json) -> bool:
    if _EVENT in content.get("unparsed", ""):
        return True
    return any(
        _matches(str(group.get("matcher") or "*"), tool)
        for group in configured.one_or_many((table(content.get("hooks")) or content).get(_EVENT))
        for hook in configured.one_or_many(group.get("hooks"))
        # The host does not wait for an async hook, so its reply replaces nothing.
        if not hook.get("async") and not configured.is_own_command(hook.get("command"))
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


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]
