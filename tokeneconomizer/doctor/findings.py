"""What a check of `te doctor` reports, and what to do about each fault that the hooks record."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tokeneconomizer.base import paths


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "note", "problem"]
    text: str
    action: str = ""


Findings = Iterator[Finding]

RECENT_DAYS = 7
_REPORT = "This is a bug in the plugin; please report it with this line."


def is_mended(name: str, when: float) -> bool:
    """Whether the fault was the want of an environment, and a set-up has built one since."""
    note = os.path.join(paths.state_dir(), "python")
    wanted_one = name in ("environment_missing", "environment_setup_failed")
    return wanted_one and os.path.exists(note) and when <= os.path.getmtime(note)


def advice(name: str) -> str:
    log = os.path.join(paths.state_dir(), "setup.log")
    reinstall = "Run `te install` again, or reinstall the plugin."
    return {
        "environment_missing": "Correct or unset TE_PYTHON. Without it, the next session looks for "
        "Python 3.11 or newer again, and says how to get one.",
        "environment_broken": f"The hooks' Python fails, or is older than 3.11. {reinstall}",
        "environment_setup_failed": f"Read {log}; the next session tries again.",
        "dependency_missing": reinstall,
        "settings_invalid": "Correct the setting that the message names.",
        "profile_invalid": "Set TE_PROFILE to lossless, balanced or lean, or unset it.",
        "mode_invalid": "Set TE_ENFORCE to off, shadow, soft or hard, or unset it.",
        "server_invalid": "Correct routing.server or OLLAMA_HOST.",
        "facts_invalid": "No facts are learned or told until then.",
        "index_unusable": f"Delete {paths.state_dir()}; it is rebuilt from the ledger.",
        "mod_failed": f"The mod met an error, and Claude Code went on without it. {_REPORT}",
        "process_not_started": "The command hooks stand in for it. Correct or unset TE_PYTHON, and "
        f"look for a policy or a mod that refuses processes. {reinstall}",
        "process_died": "The next prompt starts a new one. If it goes on, please report it.",
        "process_garbled": f"Something else writes to the plugin's Python's output. {reinstall}",
        "variable_refused": "Ask your organisation to let mods set the variables that begin with "
        "TE_, and CLAUDE_CODE_AUTO_COMPACT_WINDOW.",
        "conversation_cut": "Nothing was folded. Claude Code compacts by itself, as does /compact.",
        "digest_unreadable": "Nothing more is folded in that session. Look for another mod that "
        "rewrites summaries.",
        "host_changed": "Nothing was folded, since words could be lost. Update the plugin.",
        "fold_not_answered": "Nothing more is folded in that session. Look for another mod that "
        "changes compactions or requests.",
        "ping_failed": "No more pings were sent in that pause. Nothing needs doing, unless it goes "
        "on: then run `te config set cache.keep_warm false`.",
        "changed_request_refused": "The request was sent again as it was. If it goes on, run "
        "`te config set agents.defer_tools false`.",
        "unknown_event": reinstall,
        "host_refused": "A policy or another mod withholds it, so that step was left out.",
        "malformed_input": "Claude Code sent something unexpected. Update it and the plugin.",
        "input_too_large": "The event was passed over. Nothing needs doing.",
        "ledger_locked": "No record was lost. If it goes on, end the te process that hangs.",
        "file_error": f"Check the free space and the permissions of {paths.home()}",
        "original_not_saved": "Check the free space and the permissions of Claude Code's folder.",
        "deadline": "A hook ran out of time and stepped aside. If it goes on, please report it.",
        "cancelled": "Claude Code cancelled a hook, as it does on Esc. Nothing needs doing.",
        "filter_slow": "Simplify the filter's pattern; `te filters test` tries it.",
        "filters_invalid": "Run `te filters test`, and correct the line that it names.",
    }.get(name, _REPORT)
