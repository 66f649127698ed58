"""`te doctor`: checks that each say what they found and, if need be, what to do."""

import os
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator

from tokeneconomizer import settings
from tokeneconomizer.base import files, locks, paths, state
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.outcomes import ASKED_A_LOCAL_MODEL
from tokeneconomizer.base.text import plural
from tokeneconomizer.claude import configured, folders
from tokeneconomizer.claude.install import registration, user_settings
from tokeneconomizer.claude.trim import changes, trims
from tokeneconomizer.doctor import compression_check, findings, governor_check, host_check
from tokeneconomizer.doctor.findings import RECENT_DAYS, Finding, Findings
from tokeneconomizer.hook.boundary import UNRECORDED_NOTE
from tokeneconomizer.lab.sandbox import temporary_sandbox
from tokeneconomizer.ledger import index, reader, sums, verify
from tokeneconomizer.ledger.tokens import SEPARATE_OVERHEAD
from tokeneconomizer.local import health as routing_health
from tokeneconomizer.output import rulefiles, trust
from tokeneconomizer.report.trim_text import OUT_OF_REACH


def examine() -> Iterator[tuple[str, Finding]]:
    """Each finding with its check's name. A check that fails does not stop the others."""
    said: set[str] = set()
    for name, check in CHECKS.items():
        try:
            for finding in check():
                yield name, finding
        except (UserError, OSError) as error:
            if str(error) not in said:  # broken settings would fail several checks alike
                said.add(str(error))
                yield name, Finding("problem", str(error))


def _hooks() -> Findings:
    if settings.is_disabled():
        yield Finding("note", "TE_DISABLE is set here, so the hooks do nothing.", "Unset it.")
    for source, layer in configured.settings_layers(os.getcwd()):
        if layer.get("disableAllHooks") is True:
            yield Finding("problem", f"disableAllHooks is set in {source}", "Remove it.")

    python = os.environ.get("TE_PYTHON") or sys.executable
    as_plugin = paths.NAME in dict(configured.enabled_plugins(os.getcwd()))
    if hooks := registration.installed_hooks():
        python, launcher = registration.installed_programs()
        if not (os.path.exists(python) and os.path.exists(launcher)):
            yield Finding("problem", "The installed hooks name files that are gone.", _REINSTALL)
            return
        if hooks != registration.wanted_hooks():
            yield Finding(
                "note", "The installed hooks differ from those for this te and host.", _REINSTALL
            )
        both = " The plugin is on too, and steps aside." * as_plugin
        yield Finding("ok", f"Installed in {folders.user_settings()}.{both}")
    elif as_plugin:
        yield host_check.as_plugin()
    elif any(reader.read(["session", "prompt"], since=time.time() - 86_400)):
        yield Finding("note", "Not installed, but they ran in the last day, as with --plugin-dir.")
    else:
        yield Finding("problem", "Not installed.", "Run `te install`.")
    yield _trial(python)


def _trial(python: str) -> Finding:
    with temporary_sandbox(python) as sandbox:
        sandbox.hook("UserPromptSubmit", prompt="yes")
        if names := sandbox.fault_names():
            failed = f"A trial prompt with {python} met the fault {names[0]}."
            return Finding("problem", failed, findings.advice(names[0]))
        if not sandbox.records("prompt"):
            failed = "A trial prompt did not get through the launcher."
            return Finding("problem", failed, f"A policy may block its script. {_REINSTALL}")
    return Finding("ok", "A trial prompt went through the launcher.")


def _status_line() -> Findings:
    # Claude Code adds a plugin's bin/ to the PATH of its Bash tool alone.
    searched = os.get_exec_path()
    if os.environ.get("CLAUDECODE"):
        searched = [f for f in searched if f != os.path.join(paths.plugin_root(), "bin")]
    command = configured.status_line_command(os.getcwd())
    if command.split()[:1] == ["te"] and not shutil.which("te", path=os.pathsep.join(searched)):
        fix = f"Set statusLine.command to: {registration.te_command('statusline')}"
        yield Finding("note", "It runs `te`, which is not on PATH, so it stays blank.", fix)


def _settings() -> Findings:
    changed = sum(map(len, settings.chosen().values()))
    found = f"{plural(changed, 'value')} set in {paths.settings_file()}" if changed else "Defaults."
    yield Finding("ok", found)


def _filters() -> Findings:
    rules, fault = rulefiles.users_tables(os.getcwd())
    if fault:
        yield Finding("problem", fault[1], findings.advice(fault[0]))
    elif rules:
        yield Finding("ok", f"{plural(len(rules), 'filter')} of your own in force.")
    if (path := rulefiles.project_file(os.getcwd())) and (objection := trust.objection(path)):
        yield Finding("note", f"{path}: {objection}")


def _trims() -> Findings:
    if entries := changes.in_force():
        text = f"{plural(len(entries), 'trim')} in force. {OUT_OF_REACH}"
        yield Finding("note", text, "`te trim --undo` or `te uninstall` removes them.")
    for entry in entries:
        if trims.backfires(entry, user_settings.read()):
            larger = f"Hiding {entry.name} makes requests larger, as its tool is still on offer."
            yield Finding("problem", larger, "Run `te trim --undo`, then trim again.")


def _routing() -> Findings:
    settings.chosen()  # if they are broken, that is said once
    if routing_health.is_asked_for() or index.consult(_has_asked_a_local_model):
        found = routing_health.check()
        yield Finding("ok" if found.ok else "problem", found.summary, found.advice)


def _has_asked_a_local_model(ledger: index.Index) -> bool:
    ledger.sync()
    ever = sums.Selection(all_sessions=True)
    has_routed = any(reason in ASKED_A_LOCAL_MODEL for _, reason in sums.prompts(ledger, ever))
    spent = (overhead for _, overhead in sums.overhead(ledger, ever))
    return has_routed or any(each.known(name) != 0 for each in spent for name in SEPARATE_OVERHEAD)


def _ledger() -> Findings:
    fix = f"Free some space, or correct the permissions of {paths.home()}"
    try:
        files.make_private_dir(paths.ledger_dir())
        with tempfile.TemporaryFile(dir=paths.ledger_dir(), buffering=0) as probe:
            probe.write(b"x")
    except OSError as error:
        if os.environ.get("SANDBOX_RUNTIME"):  # the hooks run outside it
            yield Finding("note", "Not checked in the Bash sandbox.", "Run this in a terminal.")
            return
        text = f"Cannot be written (ledger_unwritable): {error.strerror}. So nothing is folded."
        yield Finding("problem", text, fix)
        return
    if state.age(UNRECORDED_NOTE) < RECENT_DAYS * 86_400:
        yield Finding("note", "Some records could not be written lately (ledger_unwritable).", fix)
    if os.name == "posix" and os.stat(paths.ledger_dir()).st_mode & 0o077:
        yield Finding("note", "Others can list it.", f"Run `chmod 700` on {paths.ledger_dir()}")
    if not locks.are_supported(paths.ledger_dir()):
        risk = "Its file system has no locks, so sessions that run at once may damage a record."
        yield Finding("note", risk, "Set TE_HOME to a folder on a local disk.")
    found = verify.health()
    held = plural(found.records, "record") if found.records else "Nothing yet"
    yield Finding("ok", f"{held} in {paths.ledger_dir()}")
    yield from (Finding("note", warning) for warning in found.warnings())


def _faults() -> Findings:
    by_name = defaultdict(list)
    mended = 0
    for fault in reader.read(["fault"], since=time.time() - RECENT_DAYS * 86_400):
        if findings.is_mended(fault.get("name"), fault.ts):
            mended += 1
        else:
            by_name[fault.get("name")].append(fault)
    if not by_name:
        but = f", but for {mended:,} before the set-up had finished" if mended else ""
        yield Finding("ok", f"None in the last {RECENT_DAYS} days{but}.")
    for name, found in by_name.items():
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(found[-1].ts))
        detail = f": {detail}" if (detail := found[-1].get("detail")) else "."
        text = f"{name}, {plural(len(found), 'time')}, last at {when}{detail}"
        no_locks = name == "ledger_locked" and not locks.are_supported(paths.ledger_dir())
        yield Finding("note", text, _NO_LOCKS if no_locks else findings.advice(name))


_REINSTALL = "Run `te install` again."
_NO_LOCKS = "No process hangs: this file system has no locks."
CHECKS: dict[str, Callable[[], Findings]] = {
    "host": host_check.examine,
    "hooks": _hooks,
    "status line": _status_line,
    "settings": _settings,
    "governor": governor_check.examine,
    "compression": compression_check.examine,
    "filters": _filters,
    "trims": _trims,
    "routing": _routing,
    "ledger": _ledger,
    "faults": _faults,
}
