"""The doctor's check of the governor: what is on, what is off, and why."""

import os
import time

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base import state as notes
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table
from tokeneconomizer.claude import configured, tools, versions
from tokeneconomizer.claude.install import registration, target
from tokeneconomizer.doctor.findings import Finding, Findings, advice
from tokeneconomizer.governor import profiles, state
from tokeneconomizer.governor.state import GovernorState
from tokeneconomizer.hook.boundary import UNRECORDED_NOTE
from tokeneconomizer.ledger import reader
from tokeneconomizer.mechanisms import HostSetup, Off

_RECENT_SECONDS, _HOUR = 7 * 86_400, 3_600
_HINDRANCES = {
    state.UNHEARD: Off(
        because="in the latest session an organisation's policy hid Claude Code's events from "
        "the mod, as managed permission rules and Team and Enterprise plans do"
    ),
    state.OWN_WINDOW: Off(because="the latest session had a window that you chose, which wins"),
    state.UNSAVED: Off(because="the latest session was not saved, so nothing could be recalled"),
    state.NO_RECALL: Off(
        because="the latest session did not allow the recall tool",
        action=f"Remove any rule or flag that denies {tools.RECALL}.",
    ),
    state.UNANSWERED: Off(
        because="in the latest session a fold's request got past the mod, and bought a summary",
        action="Look for another mod that changes compactions or requests.",
    ),
}
# By mechanism: what `modelSettings` can choose against it.
_OF_A_MODEL = {
    "compaction": ("window", "`/autocompact auto` removes it."),
    "low_effort": ("effort", "`/effort auto` removes it."),
}
_NOT_STARTED = "process_not_started"
_WITHOUT_MOD = "Tools are not deferred and nothing is folded"


def examine() -> Findings:
    profile = profiles.in_force().name
    layers = [layer for _, layer in configured.settings_layers(os.getcwd())]
    if settings.is_disabled() or any(layer.get("disableAllHooks") is True for layer in layers):
        return  # the check of the hooks has said so
    latest, is_unstarted = _latest_session()
    if not (latest and latest.started) and (obstacle := _obstacle(layers)):
        yield obstacle
    elif registration.installed_hooks() and not registration.has_current_mod():
        yield Finding("note", "The installed mod is missing or old.", "Run `te install` again.")
    elif is_unstarted:
        text = f"The mod could not start Python in the latest session. {_WITHOUT_MOD}."
        yield Finding("problem", text, advice(_NOT_STARTED))
    elif latest and not latest.started:
        why = "as under a policy against mods, or before an install or update"
        yield Finding("note", f"The mod did not run in the latest session, {why}. {_WITHOUT_MOD}.")
    else:
        yield from _mechanisms(profile, layers, latest or GovernorState())


def _mechanisms(profile: str, layers: list[Json], latest: GovernorState) -> Findings:
    on, notes = [], []
    models = sorted({model for layer in layers for model in table(layer.get("modelSettings"))})
    for each in (each for each in mechanisms.GOVERNOR if profile in each.profiles):
        if each.off and not mechanisms.in_force(each.name, profile):
            continue  # it is off until the user chooses it
        off = mechanisms.why_off(each.name, profile, HostSetup(layers=layers))
        if each.name == "deferral" and not latest.has_tool_search:  # the host's own word
            off = off or mechanisms.NO_TOOL_SEARCH
        elif each.name == "compaction":
            off = off or _seen_hindrance(latest)
        if off:
            text = f"{each.title} is off, because {off.because}."
            notes.append(Finding("note", text, off.action))
            continue
        on.append(each.title.lower())
        hosts = (HostSetup(layers=layers, model=model) for model in models)
        if own := [h.model for h in hosts if not mechanisms.in_force(each.name, profile, h)]:
            what, action = _OF_A_MODEL[each.name]
            text = f"{each.title} is off for {', '.join(own)}: its own {what} wins."
            notes.append(Finding("note", text, action))
    yield Finding("ok", f"Profile {profile}" + f": {', '.join(on)}" * bool(on) + ".")
    yield from notes


def _seen_hindrance(latest: GovernorState) -> Off | None:
    if notes.age(UNRECORDED_NOTE) < _HOUR:
        return Off(because="the ledger could not be written within the last hour")
    if latest.is_paused:
        return Off(because="the latest session is paused", action="Type /tokeneconomizer resume.")
    return _HINDRANCES.get(latest.hindrance)


def _obstacle(layers: list[Json]) -> Finding | None:
    host = target.current()
    if host.version < versions.MODS and not host.doubt:
        why = f"The mod does not run before Claude Code {versions.name(versions.MODS)}"
        return Finding("note", f"{why}. {_WITHOUT_MOD} without it.", "Run `claude update`.")
    if any(layer.get("allowManagedModsOnly") is True for layer in layers):
        return Finding("note", f"{_WITHOUT_MOD}: your organisation set allowManagedModsOnly.")
    return None


def _latest_session() -> tuple[GovernorState | None, bool]:
    """Its state, which is empty where the mod did not run, and whether that lacked its Python."""
    records = [*reader.read(["session", "fault"], since=time.time() - _RECENT_SECONDS)]
    sessions = [record.session for record in records if record.get("source") == "startup"]
    if not sessions:
        return None, False
    known = state.load(sessions[-1])
    faults = {record.get("name") for record in records if record.session == sessions[-1]}
    return known or GovernorState(), _NOT_STARTED in faults and not (known and known.base)
