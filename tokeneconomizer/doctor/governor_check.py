"""The doctor's check of the governor: what is on, what is off, and why."""

import os
import time

from tokeneconomizer import settings
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table
from tokeneconomizer.claude import configured, versions, window
from tokeneconomizer.claude.install import registration, target
from tokeneconomizer.doctor.finding import Finding, Findings
from tokeneconomizer.governor import state
from tokeneconomizer.governor.state import Memory
from tokeneconomizer.ledger import reader
from tokeneconomizer.settings.sections import Context

_RECENT_SECONDS = 7 * 86_400
_WITHOUT_MOD = "Tools are not deferred and compaction is not moved"


def examine() -> Findings:
    chosen, profile = settings.get(Context), state.profile_in_force()
    layers = [layer for _, layer in configured.settings_layers(os.getcwd())]
    if settings.is_disabled() or any(layer.get("disableAllHooks") is True for layer in layers):
        return  # the check of the hooks has said so
    latest = _latest_session()
    if not (latest and latest.started) and (obstacle := _obstacle(layers)):
        yield obstacle
        return
    if registration.installed_hooks() and not registration.has_current_mod():
        yield Finding("note", "The installed mod is missing or old.", "Run `te install` again.")
        return
    if latest and not latest.started:
        why = "as under a policy against mods, or before an install or update"
        yield Finding("note", f"The mod did not run in the latest session, {why}. {_WITHOUT_MOD}.")
        return
    latest = latest or Memory()
    off = [*_deferral_off(chosen, layers, latest)]
    if profile.growth:
        off += _compaction_off(chosen, layers)
    doing = "defers rare tools" + " and compacts early" * bool(profile.growth)
    yield Finding("ok", f"Profile {profile.name}" + ("." if off else f", which {doing}."))
    yield from off


def _obstacle(layers: list[Json]) -> Finding | None:
    host = target.current()
    if host.version < versions.MODS and not host.doubt:
        why = f"The mod does not run before Claude Code {versions.name(versions.MODS)}"
        return Finding("note", f"{why}. {_WITHOUT_MOD} without it.", "Run `claude update`.")
    if any(layer.get("allowManagedModsOnly") is True for layer in layers):
        return Finding("note", f"{_WITHOUT_MOD}: your organisation set allowManagedModsOnly.")
    return None


def _latest_session() -> Memory | None:
    """An empty one where the command hooks ran and the mod did not."""
    records = reader.read(["session"], since=time.time() - _RECENT_SECONDS)
    sessions = [record.session for record in records if record.get("source") == "startup"]
    return (state.load(sessions[-1]) or Memory()) if sessions else None


def _deferral_off(chosen: Context, layers: list[Json], latest: Memory) -> Findings:
    search = window.variables(layers, os.environ).get("ENABLE_TOOL_SEARCH", "")
    if not chosen.defer_tools:
        yield Finding("note", "Deferral is off.", "Run `te config set context.defer_tools true`.")
    elif search.lower() in ("false", "0") or not latest.has_tool_search:
        text = "No tool is deferred, because tool search is off."
        yield Finding("note", text, "`te trim` can shorten the prefix without it.")


def _compaction_off(chosen: Context, layers: list[Json]) -> Findings:
    if not chosen.compact:
        action = "Run `te config set context.compact true`."
        yield Finding("note", "Early compaction is off.", action)
    elif cause := window.in_force(layers, os.environ, "").chosen_by:
        yield Finding("note", f"Early compaction is off, because {cause} is set, and wins.")
    else:
        named = {model for layer in layers for model in table(layer.get("modelSettings"))}
        own = [m for m in sorted(named) if window.in_force(layers, os.environ, m).chosen_by]
        if own:
            text = f"Early compaction is off for {', '.join(own)}: its own window wins."
            yield Finding("note", text, "`/autocompact auto` removes it.")
