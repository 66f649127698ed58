"""The events that the plugin takes. A test keeps hooks/hooks.json in step with these tables."""

# Modules of `handlers/`, run in this order.
HANDLERS: dict[str, tuple[str, ...]] = {
    "SessionStart": ("session", "cold_cache", "facts", "compaction", "briefing"),
    "UserPromptSubmit": ("routing", "slash_command", "cold_cache"),
    "PostToolUse": ("tool_output", "facts"),
    "PostToolUseFailure": ("tool_output", "facts"),
    "PostToolBatch": ("other_output", "loops", "facts"),
    "PreCompact": ("compaction", "briefing"),
    "Stop": ("usage",),
    "SubagentStop": ("usage",),
    "SessionEnd": ("cold_cache", "usage"),
    "ModReadLimit": ("read_limit",),
    "ModResult": ("mod_result", "usual_preview"),
    "ModLimits": ("limits",),  # a reading of the subscription's limits has changed
    "ShellExit": ("shell_exit",),  # from hooks/trap.sh, not from the host
    "ModPlan": ("deferral", "compaction"),  # the mod has met a session
    "ModMeasured": ("deferral", "compaction"),  # a first response, or the first after a change
    "ModWindow": ("compaction",),  # the context has reached a size that Python asked to hear of
}
MOD_PREFIX = "Mod"  # of the events that hooks/bridge.js sends

# Seconds after which the host kills the hook.
_TIMEOUTS = {"UserPromptSubmit": 30.0, "SessionEnd": 1.5}
_USUAL_TIMEOUT = 10.0
MODEL_MARGIN_SECONDS = 1.0  # a local model is given up this long before the handlers are


def timeout(event_name: str) -> float:
    return _TIMEOUTS.get(event_name, _USUAL_TIMEOUT)


def time_allowed(event_name: str) -> float:
    """Seconds for the handlers. The rest is for starting Python and writing the ledger."""
    return max(timeout(event_name) - 3, timeout(event_name) * 0.6)
