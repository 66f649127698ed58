from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated, Literal

    from pydantic import Field


class Budget:
    """A warning, once a day, when the day's tokens cross a limit. Nothing is ever stopped."""

    daily_tokens: Annotated[
        int, Field(ge=0, description="The limit for one local day. 0 sets none.")
    ] = 0
    counts: Annotated[
        Literal["effective", "all"],
        Field(
            description="effective: weigh the tokens as te usage does. all: add up input, cache "
            "read, cache write and output as they are."
        ),
    ] = "effective"
