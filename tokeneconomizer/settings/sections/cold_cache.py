from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    from pydantic import Field


class ColdCache:
    """A prompt that arrives after the prompt cache has expired."""

    warn: Annotated[
        bool, Field(description="Tell you when a large context is about to be written again.")
    ] = True
    hold: Annotated[
        bool,
        Field(
            description="Stop that prompt once, and offer to go on from a short handoff "
            "after /clear."
        ),
    ] = False
    min_tokens: Annotated[
        int, Field(ge=0, description="The smallest context that counts as large.")
    ] = 100_000
