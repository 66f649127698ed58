from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    from pydantic import Field


class Web:
    """Web pages in tool output."""

    enabled: Annotated[
        bool,
        Field(
            description="Turn a public page's HTML from curl, wget or an MCP tool into Markdown "
            "of its main content. Needs compression.enabled too."
        ),
    ] = True
