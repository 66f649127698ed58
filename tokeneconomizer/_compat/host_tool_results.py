from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table, tables
from tokeneconomizer.host import tool_results
from tokeneconomizer.host.events import Event
from tokeneconomizer.host.tool_result import split_exit_code, was_cut

__all__ = ["BashSuccess", "batch", "split_exit_code", "was_cut"]


class BashSuccess:
    def __init__(self, response: object) -> None:
        result = tool_results.of_bash(Event("PostToolUse", {"tool_response": response}))
        self._result, fields = result, table(response)
        self.output, self.saved_path = result.output, result.saved_path
        self.raw_bytes, self.unfinished = result.raw_bytes, result.obstacle == "unfinished"
        self.background_task = tool_results.background_task(result)
        self.excused = tool_results.is_excused(result)
        self.understood = isinstance(fields.get("stdout"), str)
        self.is_text = not (fields.get("isImage") or fields.get("structuredContent"))

    def host_bytes(self) -> int:
        return self._result.host_bytes

    def remark_bytes(self) -> int:
        return self._result.remark_bytes

    def replaced_by(self, output: str) -> Json:
        return table(tool_results.replaced(self._result, 0, output))


def batch(event: Event) -> list[Json]:
    return tables(event.fields.get("tool_calls"))
