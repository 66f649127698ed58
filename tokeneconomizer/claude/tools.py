"""What is known of Claude Code's own tools."""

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
SEARCH, ASK, AGENT = "ToolSearch", "AskUserQuestion", "Agent"
RECALL, RECALL_BYTES = "mcp__tokeneconomizer__recall", 600  # the plugin's own, and its schema
# While the tool is on offer, hiding its skill moves the skill's whole text into the tool's schema.
TOOL_OF_SKILL = {"workflow-authoring": "Workflow"}
# The bytes of the other large schemas, on the tested host. Only the terminal offers ASK.
LARGE = {
    "Workflow": 5_773,
    AGENT: 5_392,
    "ScheduleWakeup": 4_705,
    ASK: 4_250,
    "ReportFindings": 2_514,
    "ListAgents": 1_973,
}


def is_recall(tool: str) -> bool:
    """The host names a mod's tool after its plugin, and `te install` has one of its own."""
    return tool.replace("-mod__", "__") == RECALL
