"""The gate's options as the user has set them, and a trial of the gate under those options.

The gate itself reads no setting and no file.
"""

from tokeneconomizer import mechanisms
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.claude import configured, limits, tool_results
from tokeneconomizer.output import gate, rulefiles
from tokeneconomizer.output.decision import Options, Verdict

# Where an original would be saved in a typical session.
ORIGINAL_PATH = (
    "/home/user/.claude/projects/-home-user-project/00000000-0000-0000-0000-000000000000"
    "/tool-results/te-000000.txt"
)


def in_force(project: str) -> Options:
    rules, fault = rulefiles.users_tables(project)
    limit = limits.byte_limit(configured.bash_output_chars(project))
    options = Options(rules=tuple(rules), rules_fault=fault, byte_limit=limit)
    try:
        return options.but(web=mechanisms.in_force("web"))
    except Fault as broken:
        return options.but(web_fault=(broken.name, str(broken)))


def compress(
    command: str, printed: bytes | str, exit_code: int, project: str = "", path: str = ORIGINAL_PATH
) -> Verdict:
    """The verdict on a command's output outside a session. Nothing is saved or recorded."""
    chosen = in_force(project)
    result = tool_results.of_shell(command, printed, exit_code, path, chosen.byte_limit)
    return gate.judge(result, chosen, path)
