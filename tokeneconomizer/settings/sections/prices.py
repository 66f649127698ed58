from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    from pydantic import Field


class Prices:
    """Currency in reports. No price is built in."""

    file: Annotated[
        str,
        Field(
            description="Your prices: a TOML file, or LiteLLM's JSON file. A relative path "
            "starts at the settings file's folder. Default: prices.toml there, if it exists."
        ),
    ] = ""
