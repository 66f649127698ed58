"""Trying the gate outside a session, where nothing is saved or recorded."""

from tokeneconomizer.claude import tool_results
from tokeneconomizer.output import gate, options
from tokeneconomizer.output.decision import Verdict

# Where an original would be saved in a typical session.
ORIGINAL_PATH = (
    "/home/user/.claude/projects/-home-user-project/00000000-0000-0000-0000-000000000000"
    "/tool-results/te-000000.txt"
)


def trial(
    command: str, printed: bytes | str, exit_code: int, project: str = "", path: str = ORIGINAL_PATH
) -> Verdict:
    chosen = options.in_force(project)
    result = tool_results.of_shell(command, printed, exit_code, path, chosen.byte_limit)
    return gate.judge(result, chosen, path)
