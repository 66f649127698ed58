from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    from pydantic import Field


class Loops:
    """The model repeating a failure, or undoing its own edits."""

    enabled: Annotated[bool, Field(description="Tell the model once that it is in a loop.")] = True
    judge: Annotated[
        bool,
        Field(
            description="Let the local model judge unclear cases. It is sent the command and the "
            "end of its output."
        ),
    ] = False
    stop: Annotated[
        bool, Field(description="End the turn if the loop goes on after the model was told.")
    ] = False
