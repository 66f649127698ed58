"""Validate a file once for each content, so that hooks need not import a parser."""

from __future__ import annotations

from tokeneconomizer import __version__
from tokeneconomizer.base import state
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.jsonlite import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def once(name: str, path: str, text: str, validate: Callable[[str, str], Json]) -> Json:
    """Return `validate(path, text)`, or raise its UserError, from memory where it ran before."""
    source, note_name = [__version__, path, text], f"checked.{name}"
    note = state.load(note_name)
    if note.get("source") != source:
        try:
            note = {"source": source, "value": validate(path, text)}
        except UserError as error:
            note = {"source": source, "error": str(error)}
        try:
            state.save(note_name, note)
        except OSError:
            pass  # only speed is lost
    if "error" in note:
        raise UserError(note["error"])
    return dict(note["value"])
