"""The doctor's check of compression: what the latest session's results show, and else why not."""

import os
from collections import Counter

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base.text import plural
from tokeneconomizer.claude import folders, other_hooks, versions
from tokeneconomizer.doctor import latest_session
from tokeneconomizer.doctor.findings import Finding, Findings
from tokeneconomizer.doctor.latest_session import LatestSession
from tokeneconomizer.output.results import exit_trap
from tokeneconomizer.output.results.interception import OTHER_HOOK, UNREAD
from tokeneconomizer.settings.sections import Compression

_NOT_JUDGED = ("switched_off", "other_tool", "fault")  # reasons that show no filter at work


def examine() -> Findings:
    if off := mechanisms.why_off("compression"):
        yield Finding("note", "Off.", off.action)
        return
    latest = latest_session.read()
    if not latest:
        yield Finding("note", latest_session.NOT_SEEN.text)
    elif nothing_ran := latest.why_nothing_ran():
        yield Finding("note", nothing_ran.text)  # the check of the governor says what to do
    else:
        yield _shown_by(latest)
    if os.path.islink(projects := os.path.join(folders.config_dir(), "projects")):
        yield Finding(
            "note",
            f"{projects} is a link, behind which the model cannot read a saved original without "
            "approval. Output that would need one passes whole.",
            f"Link {folders.config_dir()} itself instead.",
        )


def _shown_by(latest: LatestSession) -> Finding:
    results = [r for r in latest.of_kind("tool_output") if r.get("reason") not in _NOT_JUDGED]
    reasons = Counter(record.get("reason") for record in results)
    shortened = sum(record.get("intercepted") is True for record in results)
    others = ", ".join(other_hooks.hooks_among(other_hooks.on_output_of("Bash", os.getcwd())))
    version = latest.host_version or versions.TESTED
    if not shortened and version < versions.BASH_REWRITES:
        why = f"Claude Code {versions.name(version)} ignores a shorter output of a command"
        return Finding("note", f"Off in the latest session: {why}.", "Run `claude update`.")
    stood_down = reasons[OTHER_HOOK] or reasons[UNREAD]
    if stood_down and not settings.get(Compression).beside_other_hooks:
        why = f"another hook or mod{f' ({others})' * bool(others)} may be redacting it"
        why = why if reasons[OTHER_HOOK] else other_hooks.obstacle([])
        return Finding(
            "note",
            f"Standing down from some output in the latest session: {why}.",
            "If nothing redacts it, run `te config set compression.beside_other_hooks true`.",
        )
    if not shortened and reasons["no_original"]:
        return Finding(
            "note",
            "Nothing was shortened in the latest session, since the model could not have read an "
            "original back: the session was not saved, or a rule denies the read.",
        )
    if not results:
        return Finding("note", "Not seen yet: the latest session had no output for it to look at.")
    counted = plural(len(results), "result")
    did = f"shortened {shortened:,} of {counted}" if shortened else f"left {counted} whole"
    text = f"On: in the latest session it {did}."
    if not (exit_trap.wants_failures() if latest.had_mod else exit_trap.is_on()):
        text += " Failing commands pass whole."
    if others and not latest.had_mod:
        return Finding("note", f"{text} It may undo the rewrite of another hook ({others}).")
    after = f" It comes after another hook ({others}): what that takes out stays out."
    return Finding("ok", text + after * bool(others))
