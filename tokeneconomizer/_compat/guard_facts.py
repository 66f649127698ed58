from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.guard.learning import PATIENCE as PATIENCE
from tokeneconomizer.guard.learning import Learner
from tokeneconomizer.host.tool_result import ToolResult


def observe(
    known: list[Json], unanswered: Json, command: str, output: str, *, succeeded: bool
) -> tuple[list[Json], Json]:
    """As if each command began at the top of the repository."""
    learner = Learner(unanswered, "", "/")
    sent = output if succeeded else f"Exit code 1\n{output}"
    known = learner.ran(known, ToolResult("Bash", {"command": command}, sent, not succeeded), "/")
    return learner.batch_ended(known, []), learner.memory()
