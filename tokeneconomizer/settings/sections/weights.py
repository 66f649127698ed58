from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    from pydantic import Field


class Weights:
    """What each kind of token counts for in effective tokens, relative to one of input."""

    input: Annotated[float, Field(ge=0, le=1e6, description="Uncached input.")] = 1.0
    cache_read: Annotated[
        float,
        Field(
            ge=0,
            le=1e6,
            description="Input read from cache. Unless you set it, each model has its own: from "
            "0.025 to 0.1, and 0.1 for an unknown model. Your value holds for all models.",
            json_schema_extra={"if_unset": "by model"},
        ),
    ] = 0.1
    cache_write_5m: Annotated[
        float, Field(ge=0, le=1e6, description="Input written to the 5-minute cache.")
    ] = 1.25
    cache_write_1h: Annotated[
        float, Field(ge=0, le=1e6, description="Input written to the 1-hour cache.")
    ] = 2.0
    output: Annotated[float, Field(ge=0, le=1e6, description="Output, thinking included.")] = 5.0
    overhead: Annotated[
        float, Field(ge=0, le=1e6, description="Tokens of the plugin's own calls to a local model.")
    ] = 1.0
