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
