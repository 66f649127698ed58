"""What is known of Claude Code's own tools."""

import os

from tokeneconomizer.base import jsonlite

# Work stops without these, or others depend on them.
CORE = frozenset(
    {
        *("Bash", "PowerShell", "TaskOutput", "TaskStop"),
        *("Read", "NotebookRead", "Edit", "MultiEdit", "NotebookEdit", "Write"),
        *("Grep", "Glob", "LS", "WebSearch", "WebFetch"),
        *("EnterPlanMode", "ExitPlanMode", "TodoRead", "TodoWrite"),
        *("TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "SendUserMessage"),
        # Without ToolSearch, every deferred schema is sent whole.
        *("ToolSearch", "DeferredToolPlaceholder", "Skill", "SlashCommand", "StructuredOutput"),
        "McpTaskCheck",
    }
)
SEARCH, ASK, AGENT, SKILL = "ToolSearch", "AskUserQuestion", "Agent", "Skill"
EXPLORE = "Explore"  # the host's type of agent for searches
RECALL, RECALL_BYTES = "mcp__tokeneconomizer__recall", 600  # the plugin's own, and its schema
# The host names a mod's tool after its plugin, and `te install` has one of its own.
RECALLS = (RECALL, "mcp__tokeneconomizer-mod__recall")
# While the tool is on offer, hiding its skill moves the skill's whole text into the tool's schema.
TOOL_OF_SKILL = {"workflow-authoring": "Workflow"}
# The bytes of the other large schemas, on the tested host. Only the terminal offers ASK.
# With no Python, the mod defers those of rare_tools.json (hooks/plan.js).
with open(os.path.join(os.path.dirname(__file__), "rare_tools.json"), encoding="utf-8") as _file:
    LARGE: dict[str, int] = jsonlite.loads(_file.read()) | {AGENT: 5_392}
# The bytes of those that a subagent rarely calls, though the main agent needs them at hand.
RARE_IN_AGENTS = {AGENT: LARGE[AGENT], SKILL: 1_820}
# The large ones that a subagent is sent, on the tested host. Explore and Plan lack AGENT.
LARGE_IN_AGENTS = RARE_IN_AGENTS | {tool: LARGE[tool] for tool in ("ReportFindings", "ListAgents")}
GENERAL, PLAN, FORK = "general-purpose", "Plan", "fork"  # the host's other types of agent


def is_recall(tool: str) -> bool:
    return tool in RECALLS
