"""The whole output behind a shortened one, kept where the model can read it without approval."""

import os

from tokeneconomizer.base import files, paths
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude import folders

_PREFIX = "te-"


def new_path(transcript: str, *, own: bool = True) -> str:
    """`own` is false for a file that the host would have saved too: reading it is not charged."""
    # As long as the host's own names, so that a preview's size can be worked out with it.
    name = f"{_PREFIX if own else 'out'}{os.urandom(3).hex()}.txt"
    return os.path.join(folders.tool_results_dir(transcript), name)


def can_be_kept(transcript: str) -> bool:
    """Whether the session may leave a file, and the model could read it without approval."""
    from tokeneconomizer.claude import command_line

    if os.environ.get("CLAUDE_CODE_STARTER_SAVES_NOTHING") == "1":
        return False
    if "--no-session-persistence" in (command_line.words() or []):
        return False
    # The host follows a link above its own folder, and asks about any link inside it.
    top, folder = folders.config_dir(), folders.tool_results_dir(transcript)
    return not any(os.path.islink(f) for f in paths.upwards(folder) if f.startswith(top + os.sep))


def save(path: str, data: bytes) -> None:
    if not os.path.isabs(path) or os.path.exists(path):
        raise Fault("original_not_saved", "the session has no place for the original")
    try:
        files.write_atomic(path, data)
    except OSError as error:
        raise Fault("original_not_saved", error.strerror or "") from None


def is_read_by(tool_input: Json) -> bool:
    """Whether a tool call names a saved original, or searches their folder."""
    for key in ("command", "file_path", "path"):
        if isinstance(value := tool_input.get(key), str) and "tool-results" in value:
            is_folder = value.replace("\\", "/").rstrip("/").endswith("/tool-results")
            if is_folder or _PREFIX in value.partition("tool-results")[2]:
                return True
    return False
