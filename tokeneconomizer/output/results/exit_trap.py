"""Setting the EXIT trap (hooks/trap.sh), and the notes that pass between it and the hooks."""

import os
import sys
import zlib

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base import jsonlite, paths, state
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import text
from tokeneconomizer.claude import limits, shell
from tokeneconomizer.claude.events import Event
from tokeneconomizer.settings.sections import Compression

EVENT = "ShellExit"
_SCRIPT = "te.sh"


def is_on() -> bool:
    return sys.platform == "linux" and wants_failures()


def wants_failures() -> bool:
    """Whether the output of failing commands is to be compressed."""
    return mechanisms.in_force("compression") and settings.get(Compression).failing_commands


def set_for_session(event: Event) -> None:
    shell.run_before_each_command(_SCRIPT, _script(event) if is_on() else None)


def _script(event: Event) -> str:
    from tokeneconomizer.claude import configured

    setting = configured.bash_output_chars(event.project)
    hooks = os.path.join(paths.plugin_root(), "hooks")
    session = {
        "session_id": event.session,
        "transcript_path": event.transcript,
        "cwd": event.project,
    }
    scratch = os.path.join(os.path.dirname(os.environ.get("CLAUDE_ENV_FILE", "")), "te.traps")
    launcher = shell.quote(os.path.join(hooks, "launch.sh"))
    return (
        f"__te_session={shell.quote(jsonlite.dumps(session)[1:-1])}\n"
        f"__te_uncut={min(limits.byte_limit(setting), limits.FAILURE_CHARS)}\n"
        f"__te_scratch={shell.quote(scratch)}\n"
        f'__te_launch() {{ \\builtin printf %s "$1" | TE_HOME={shell.quote(paths.home())} '
        f"TE_PYTHON={shell.quote(sys.executable)} /bin/sh {launcher} {EVENT} 9>&-; }}\n"
        f"{shell.sourcing(os.path.join(hooks, 'trap.sh'))}"
    )


def mark_background(task: str) -> None:
    """The model may read this task's file while it grows, so the trap must leave it."""
    state.save(f"background.{task}", {"background": True})


def is_background(task: str) -> bool:
    return bool(state.load(f"background.{task}"))


def leave_counts(session: str, sent_output: str, counts: Json) -> None:
    """Only the trap sees the whole output. The hook that follows it writes the one record."""
    state.save(_note_name(session, sent_output), counts)


def take_counts(session: str, sent_output: str) -> Json:
    name = _note_name(session, sent_output)
    counts = state.load(name)
    state.forget(name)
    return counts


def leave_output(session: str, command: str, output: str) -> None:
    """For the mod, which is given only the two ends of a long failure."""
    state.save(_output_name(session, command), {"output": output})


def take_output(session: str, command: str) -> str:
    name = _output_name(session, command)
    output = text(state.load(name).get("output"))
    state.forget(name)
    return output


def _output_name(session: str, command: str) -> str:
    return f"output.{session}.{zlib.crc32(command.encode(errors='replace')):08x}"


def _note_name(session: str, sent_output: str) -> str:
    # The trap knows no tool_use_id, so the two sides meet by the text. Its start is never cut.
    # The original's name tells apart two agents that run the same command at once.
    _, named, name = sent_output.rpartition("/tool-results/")
    mark = sent_output.strip()[:2_000] + (name.partition("]")[0] if named else "")
    return f"trap.{session}.{zlib.crc32(mark.encode(errors='replace')):08x}"
