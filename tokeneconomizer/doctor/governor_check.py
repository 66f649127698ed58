"""The doctor's check of the governor: what is on, what is off, and why."""

import os

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base import state as notes
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table
from tokeneconomizer.claude import configured, tools, versions
from tokeneconomizer.claude.install import registration, target
from tokeneconomizer.doctor import latest_session
from tokeneconomizer.doctor.findings import Finding, Findings, advice
from tokeneconomizer.doctor.latest_session import LatestSession
from tokeneconomizer.governor import profiles, state
from tokeneconomizer.governor.state import GovernorState
from tokeneconomizer.hook.boundary import UNRECORDED_NOTE
from tokeneconomizer.mechanisms import HostSetup, Off

_HOUR = 3_600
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
_NEED_TO_HEAR = ("listings", "agent_deferral", "carry_over")  # as folding does
_NOT_STARTED, _REFUSED = "process_not_started", "variable_refused"
_NOT_FROM_THE_START = Off(
    because="it was not chosen when the latest conversation began, and a change breaks the cache",
    action="A new session chooses afresh.",
)
_NO_VARIABLE = Off(
    because="in the latest session a policy refused the mod a variable", action=advice(_REFUSED)
)
_WITHOUT_MOD = "Tools are not deferred and nothing is folded"


def examine() -> Findings:
    profile = profiles.in_force().name
    layers = [layer for _, layer in configured.settings_layers(os.getcwd())]
    if settings.is_disabled() or any(layer.get("disableAllHooks") is True for layer in layers):
        return  # the check of the hooks has said so
    latest = latest_session.read()
    if latest and (nothing_ran := latest.why_nothing_ran()):
        yield (not latest.records and _policy(layers, "allowManagedHooksOnly")) or nothing_ran
    elif not (latest and latest.had_mod) and (cause := _why_no_mod(layers, latest)):
        yield cause
    else:
        yield from _mechanisms(profile, layers, latest)
    if registration.installed_hooks() and not registration.has_current_mod():
        yield Finding("note", "The installed mod is missing or old.", "Run `te install` again.")


def _why_no_mod(layers: list[Json], latest: LatestSession | None) -> Finding | None:
    version = latest.host_version if latest else None
    if not version and not (host := target.current()).doubt:
        version = host.version
    if version and version < versions.MODS:
        why = f"The mod does not run before Claude Code {versions.name(versions.MODS)}"
        return Finding("note", f"{why}. {_WITHOUT_MOD} without it.", "Run `claude update`.")
    if policy := _policy(layers, "allowManagedModsOnly"):
        return policy
    if not latest:
        return None
    if latest.has_fault(_REFUSED):
        text = f"In the latest session a policy refused the mod a variable. {_WITHOUT_MOD}."
        return Finding("note", text, advice(_REFUSED))
    if latest.has_fault(_NOT_STARTED):
        text = f"The mod could not start Python in the latest session. {_WITHOUT_MOD}."
        return Finding("problem", text, advice(_NOT_STARTED))
    if state.current(latest.id).started:
        return Finding("note", "Not seen yet: the latest session has had no reply from Claude.")
    why = "as under a policy against mods, or before an install or update"
    return Finding("note", f"The mod did not run in the latest session, {why}. {_WITHOUT_MOD}.")


def _policy(layers: list[Json], key: str) -> Finding | None:
    if any(layer.get(key) is True for layer in layers):
        return Finding("note", f"{_WITHOUT_MOD}: your organisation set {key}.")
    return None


def _mechanisms(profile: str, layers: list[Json], session: LatestSession | None) -> Findings:
    on, notes, latest = [], [], state.current(session.id) if session else GovernorState()
    has_begun_with = {"deferral": bool(latest.deferred), "listings": latest.shortens_listings}
    models = sorted({model for layer in layers for model in table(layer.get("modelSettings"))})
    for each in (each for each in mechanisms.GOVERNOR if profile in each.profiles):
        if each.off and not mechanisms.in_force(each.name, profile):
            continue  # it is off until the user chooses it
        off = mechanisms.why_off(each.name, profile, HostSetup(layers=layers))
        if each.name == "deferral" and not latest.has_tool_search:  # the host's own word
            off = off or mechanisms.NO_TOOL_SEARCH
        elif each.name == "compaction":
            refused = _NO_VARIABLE if session and session.has_fault(_REFUSED) else None
            off = off or _seen_hindrance(latest) or refused
        elif each.name in _NEED_TO_HEAR and latest.hindrance == state.UNHEARD:
            off = off or Off(because="an organisation's policy hides what it changes")
        if session and not has_begun_with.get(each.name, True):
            off = off or _NOT_FROM_THE_START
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
    shown = Finding("ok", f"Profile {profile}" + f": {', '.join(on)}" * bool(on) + ".")
    yield shown if session else latest_session.NOT_SEEN
    yield from notes


def _seen_hindrance(latest: GovernorState) -> Off | None:
    if notes.age(UNRECORDED_NOTE) < _HOUR:
        return Off(because="the ledger could not be written within the last hour")
    if latest.is_paused:
        return Off(because="the latest session is paused", action="Type /tokeneconomizer resume.")
    return _HINDRANCES.get(latest.hindrance)
