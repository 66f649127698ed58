"""The user's own set-up, as far as it shapes a trial's arms. Each run records it."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from tokeneconomizer import settings
from tokeneconomizer.base.values import table, tables
from tokeneconomizer.claude import choices, other_hooks, settings_files, window
from tokeneconomizer.claude.trim import trims
from tokeneconomizer.guards import facts
from tokeneconomizer.lab import fingerprints
from tokeneconomizer.lab.ab import redaction, sources
from tokeneconomizer.lab.ab.arms import Arm
from tokeneconomizer.lab.ab.profile import UserProfile, neutral_environment
from tokeneconomizer.lab.runformat import StoredCall
from tokeneconomizer.output import rulefiles, trust
from tokeneconomizer.settings.sections import Context

KEY = "user_setup"  # in a call's details
# The host's variables that change what a request holds or costs.
_VARIABLES = (
    *(window.VARIABLE, "CLAUDE_AUTOCOMPACT_", "DISABLE_AUTO_COMPACT", "DISABLE_COMPACT"),
    *("ENABLE_TOOL_SEARCH", "ENABLE_PROMPT_CACHING", "DISABLE_PROMPT_CACHING", "BASH_MAX_OUTPUT"),
    *("ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_", "CLAUDE_CODE_SUBAGENT_MODEL", "CLAUDE_CODE_USE_"),
    *("CLAUDE_CODE_EFFORT_LEVEL", "CLAUDE_CODE_MAX_", "MAX_THINKING_TOKENS", "MAX_MCP_OUTPUT"),
    *(choices.LIFETIME_VARIABLE, "CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL", "FORCE_PROMPT_CACHING"),
    *("CLAUDE_CODE_SUBAGENT_NO_SMALL_MODELS", "CLAUDE_CODE_PLUGIN_DIRS"),
)
_SETTINGS = (
    *("model", "effortLevel", "modelSettings", "autoCompactWindow", "autoCompactEnabled"),
    *("bashOutputMaxChars", "outputStyle", "promptCacheTtl", "subagentPromptCacheTtl"),
)
_FOR_REPORTS = ("weights", "prices")  # sections of the plugin's settings that no run reads
_HOOKS_CAN = {
    "PreToolUse": "can rewrite or refuse a command",
    "PostToolUse": "can rewrite a tool's output",
}
_SHOWN_CHARS = 120


class Setup(BaseModel):
    """The first three fields map the name of a thing to its state, in words."""

    with_plugin: dict[str, str] = {}  # what departs from the plugin's defaults
    in_both: dict[str, str] = {}
    unshown: dict[str, str] = {}  # Fingerprints of what is too private or long to show.
    host: dict[str, Any] = {}  # The host's settings that a forecast needs.
    profile: str = ""  # the plugin arm's
    compact_after: int = 0  # the user's own threshold, which a forecast needs too

    def changes_since(self, earlier: "Setup") -> list[str]:
        was, now = (each.with_plugin | each.in_both for each in (earlier, self))
        shown = [
            f"{name} was {was.get(name, 'unset')}, and is now {now.get(name, 'unset')}"
            for name in _differing(was, now)
        ]
        hidden = _differing(earlier.unshown, self.unshown)
        return shown + [f"{name} changed" for name in hidden if name not in was | now]

    def lines(self, arms: Sequence[Arm]) -> list[str]:
        where = "both arms" if all(arm.has_plugin for arm in arms) else "the plugin arm alone"
        return [
            *(f"In {where}, {name}: {state}." for name, state in self.with_plugin.items()),
            *(f"In both arms, {name}: {state}." for name, state in self.in_both.items()),
        ]


def of_call(call: StoredCall) -> Setup | None:
    """None for a run of a release that recorded none."""
    try:
        return Setup.model_validate(call.details.get(KEY))
    except ValidationError:
        return None


def in_force(user: UserProfile, arm: Arm, used: Iterable[sources.RepoSource]) -> Setup:
    """`arm` is the one that is compared with the control."""
    setup, used = Setup(), list(used)
    _add_host(setup, user)
    hooks = [("your settings", user.untrimmed)]
    for root in user.plugins:
        hooks += [(f"the plugin at {root}", each) for each in other_hooks.hooks_files(root, {})]
    for source in used:
        committed = settings_files.parse(source.read(".claude/settings.json")) or {}
        hooks.append((f"the repository {source.name}", committed))
    for where, content in hooks:
        setup.in_both.update(_hooks(where, content))
    if arm.has_plugin:
        _add_plugin(setup, user, arm)
        for source in used:
            _add_learned(setup, source)
    redactor = redaction.Redactor()
    redactor.add([*user.secrets(), *redaction.secrets_in(setup.model_dump())])
    return Setup.model_validate_json(redactor.clean(setup.model_dump_json().encode()))


def _add_host(setup: Setup, user: UserProfile) -> None:
    chosen = user.untrimmed
    variables = window.variables([chosen], neutral_environment())
    shaping = {name: variables[name] for name in sorted(variables) if name.startswith(_VARIABLES)}
    named = {key: chosen[key] for key in _SETTINGS if key in chosen}
    setup.host = {**named, "env": shaping}
    setup.in_both |= {f"the variable {name}": value for name, value in shaping.items()}
    setup.in_both |= {f"Claude Code's {key}": json.dumps(value) for key, value in named.items()}
    if chosen_by := window.in_force([chosen], variables, "").chosen_by:
        setup.in_both["the time to compact"] = f"left to your {chosen_by}, so never earlier"
    for name, found in (("other plugins", user.plugins), ("MCP servers", user.servers)):
        if found:
            setup.in_both[name] = ", ".join(sorted(found))
    # A key or an address may change before a trial is resumed, and is not part of the set-up.
    for key in chosen.keys() - {"env", "apiKeyHelper"}:
        setup.unshown[f"Claude Code's {key}"] = fingerprints.of_value(chosen[key])
    for path in user.linked():
        setup.unshown[str(path)] = _fingerprint(path)


def _hooks(where: str, content: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for event, groups in table(content.get("hooks")).items():
        hooks = (hook for group in tables(groups) for hook in tables(group.get("hooks")))
        # Only the first word is shown, since an argument may be a secret.
        programs = [f"{hook.get('command') or hook.get('type')} ?".split()[0] for hook in hooks]
        if programs:
            can = f", which {_HOOKS_CAN[event]}" if event in _HOOKS_CAN else ""
            yield f"a {event} hook of {where}{can}", ", ".join(programs)[:_SHOWN_CHARS]


def _add_plugin(setup: Setup, user: UserProfile, arm: Arm) -> None:
    chosen, variables = arm.plugin_settings(), arm.plugin_variables()
    setup.profile, setup.compact_after = arm.profile_in_force(), settings.get(Context).compact_after
    for section, values in chosen.items():
        for key, value in values.items() if section not in _FOR_REPORTS else ():
            if (section, key) not in arm.switches():
                setup.with_plugin[f"the setting {section}.{key}"] = json.dumps(value)
    setup.with_plugin |= {f"the variable {name}": value for name, value in variables.items()}
    if setup.profile != Context.profile:
        setup.with_plugin["the profile"] = setup.profile
    if user.dropped_variables:
        names = ", ".join(user.dropped_variables)
        setup.in_both["left out of the env in your settings"] = names
    if arm.has_trims and user.has_trims:
        setup.with_plugin["your trims"] = ", ".join(_trims(user))
    if (filters := Path(rulefiles.user_file())).is_file():
        setup.with_plugin["your filters"] = _fingerprint(filters)


def _trims(user: UserProfile) -> list[str]:
    def names(chosen: dict[str, Any]) -> set[str]:
        servers = (server.get("serverName") for server in tables(chosen.get(trims.SERVERS)))
        denied = table(chosen.get("permissions")).get("deny") or ()
        return set(map(str, [*denied, *table(chosen.get(trims.SKILLS)), *servers]))

    return sorted(names(user.trimmed) - names(user.untrimmed))


def _add_learned(setup: Setup, source: sources.RepoSource) -> None:
    if not os.path.isdir(source.repo):
        return
    if known := facts.load().get(facts.repo_key(source.repo)):
        pairs = (f"{fact['works']} for {fact['failed']}" for fact in known)
        setup.with_plugin[f"the facts learned in {source.name}"] = ", ".join(pairs)
    if text := trust.trusted_text(os.path.join(source.repo, rulefiles.IN_PROJECT)):
        name = f"the trusted filters of {source.name}"
        setup.with_plugin[name] = fingerprints.of_value(text)[: fingerprints.SHOWN]


def _fingerprint(path: Path) -> str:
    """The fingerprint of a file, or of the instructions and scripts in a folder."""
    inside = (p for p in sorted(path.rglob("*")) if p.suffix in (".md", ".sh", ".py", ".js"))
    found = [fingerprints.of_file(each) for each in (path, *inside) if each.is_file()]
    return fingerprints.of_value(found)[: fingerprints.SHOWN]


def _differing(was: dict[str, str], now: dict[str, str]) -> list[str]:
    return [name for name in was | now if was.get(name) != now.get(name)]
