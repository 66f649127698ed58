from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated, Literal

    from pydantic import Field


class Routing:
    """Answering self-contained prompts with a local model."""

    mode: Annotated[
        Literal["off", "shadow", "soft", "hard"],
        Field(
            description="off: route nothing. shadow: decide and log only. soft: also answer a "
            "prompt that starts with local:. hard: answer every eligible prompt. "
            "TE_ENFORCE overrides it."
        ),
    ] = "soft"
