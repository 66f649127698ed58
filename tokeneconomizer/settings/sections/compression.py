from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    from pydantic import Field


class Compression:
    """Shortening tool output before the model reads it."""

    enabled: Annotated[bool, Field(description="Compress the output of shell commands.")] = True
    beside_other_hooks: Annotated[
        bool,
        Field(
            description="Compress even where another hook runs on the same tool's output. "
            "This can undo that hook's redaction."
        ),
    ] = False
    failing_commands: Annotated[
        bool,
        Field(
            description="Also compress a failing command's output, through an EXIT trap in the "
            "host's shell. Linux only; switching it on takes effect in the next session."
        ),
    ] = True
