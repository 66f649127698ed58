from tokeneconomizer.base.values import tables
from tokeneconomizer.host import mcp_results
from tokeneconomizer.host.events import Event
from tokeneconomizer.host.tool_result import MCP_PREFIX

PREFIX = MCP_PREFIX


class McpResult:
    def __init__(self, event: Event, most_bytes: int) -> None:
        self._result = result = mcp_results.of(event, most_bytes)
        self.blocks, self.is_cut = tables(result.response), bool(result.saved_path)

    def host_bytes(self) -> int:
        return self._result.host_bytes
