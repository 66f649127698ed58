from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated, Literal

    from pydantic import Field


class Context:
    """Governing the context that every request carries."""

    profile: Annotated[
        Literal["lossless", "balanced", "lean"],
        Field(description="How far to go: see te tune. TE_PROFILE overrides it."),
    ] = "balanced"
    defer_tools: Annotated[
        bool, Field(description="Load the large tools that you rarely call through ToolSearch.")
    ] = True
    compact: Annotated[
        bool, Field(description="In balanced and lean, compact earlier than Claude Code would.")
    ] = True
    carry_over: Annotated[
        bool,
        Field(
            description="In balanced and lean, follow a summary with your own instructions, the "
            "files changed and the last failing command."
        ),
    ] = True
    guide_summary: Annotated[
        bool, Field(description="In balanced and lean, tell the model what a summary must keep.")
    ] = True
    brief: Annotated[bool, Field(description="In lean, ask the model to work in fewer steps.")] = (
        True
    )
