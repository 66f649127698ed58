"""`te doctor` on the host: its version, and whether it can read what te has written."""

import json

from tokeneconomizer.claude import folders, settings_files, versions
from tokeneconomizer.claude.install import registration, target
from tokeneconomizer.claude.trim import changes, trims
from tokeneconomizer.claude.versions import Version
from tokeneconomizer.doctor.findings import Finding, Findings

_UPDATE = "Run `claude update`."
_LOST_BEFORE = {
    versions.HOOK_EVENTS["PostToolBatch"]: "the loop guard",
    versions.BASH_REWRITES: "compression of successful commands",
    versions.MODS: "the mod",
}


def examine() -> Findings:
    host = target.current()
    if host.doubt:
        yield Finding("problem" if host.is_broken else "note", host.doubt)
    else:
        yield _age(host)
    latest = target.of_latest_session()
    if host.doubt and not latest:
        yield from _if_in_use(host.version, "If your Claude Code is {}, it ignores")
        return
    yield from voided(host.version)
    if latest and latest < host.version:
        yield from _if_in_use(latest, "Your latest session ran on Claude Code {}, which ignores")


def voided(version: Version) -> Findings:
    """Each cause for which this host ignores the user's settings, with its mend."""
    path = folders.user_settings()
    settings = settings_files.read(path)
    lead = f"Claude Code {versions.name(version)} ignores all of {path}, your deny rules included"
    for event in target.voiding_events(settings, version):
        mend = f'Remove "{event}" from "hooks" there, or run `claude update`.'
        if not _has_others_hooks(settings, event):
            command = "te install" if version >= versions.OLDEST else "te uninstall"
            mend = f"Run `{command}`, which takes it out, then start a new session."
        yield Finding("problem", f"{lead}: it does not know the hook event {event}.", mend)
    for name in target.voiding_servers(settings, version):
        mend = f"Remove it from {trims.SERVERS} there, or run `claude update`."
        if trims.Entry(trims.SERVERS, name) in changes.in_force():
            mend = "Run `te trim --undo`, then start a new session. You can trim again after that."
        yield Finding("problem", f"{lead}: it refuses the server name {json.dumps(name)}.", mend)


def as_plugin() -> Finding:
    """A host that lacks one event of a plugin's hooks.json loads none of them."""
    host = target.current()
    if (missing := registration.left_out(host.version)) and not host.doubt:
        return Finding(
            "problem",
            f"Installed as a plugin, but Claude Code {versions.name(host.version)} loads none of "
            f"its hooks, as it does not know {', '.join(missing)}.",
            "Run `claude update`, or install te with uv or pip and run `te install`.",
        )
    return Finding("ok", "Installed as a plugin.")


def _age(host: target.Target) -> Finding:
    name, tested = f"Claude Code {versions.name(host.version)}", versions.name(versions.TESTED)
    if host.refusal:
        return Finding("problem", host.refusal, _UPDATE)
    if host.version >= versions.TESTED:
        return Finding("ok", name + f" (tested with {tested})" * (host.version > versions.TESTED))
    lost = ", ".join(what for since, what in _LOST_BEFORE.items() if host.version < since)
    without = f" These do not work on it: {lost}." if lost else ""
    return Finding("note", f"{name} is older than the tested {tested}.{without}", _UPDATE)


def _if_in_use(version: Version, lead: str) -> Findings:
    if any(voided(version)):
        yield Finding(
            "note",
            f"{lead.format(versions.name(version))} all of {folders.user_settings()}.",
            "If you use that version, set CLAUDE_BIN to it and run `te doctor` again.",
        )


def _has_others_hooks(settings: dict[str, object], event: str) -> bool:
    remaining = json.loads(json.dumps(settings))
    registration.remove_hooks(remaining)
    return event in remaining.get("hooks", {})
