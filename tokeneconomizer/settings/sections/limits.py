from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    from pydantic import Field


class Limits:
    """A subscription's 5-hour and weekly limits."""

    warn: Annotated[
        bool, Field(description="Tell you, once for each window, when your pace will not last.")
    ] = True
