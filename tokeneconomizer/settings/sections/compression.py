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
            description="Use the raw output even where another hook runs on the same tool: on a "
            "host with no mod, and behind the host's cut. This can undo that hook's redaction."
        ),
    ] = False
    failing_commands: Annotated[
        bool,
        Field(
            description="Also compress a failing command's output, and have the host read a long "
            "one to its end. Switching it on takes effect in the next session."
        ),
    ] = True
