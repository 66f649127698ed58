from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    from pydantic import Field


class Facts:
    """Which commands work in a repository."""

    enabled: Annotated[
        bool, Field(description="Learn them, and tell the model at the start of a session.")
    ] = True
