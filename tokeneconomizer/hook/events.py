"""The events that the plugin takes. A test keeps hooks/hooks.json in step with these tables."""

# Modules of `handlers/`, run in this order.
HANDLERS: dict[str, tuple[str, ...]] = {
    "SessionStart": (
        "hook.session",
        "guards.cold_cache",
        "guards.facts_handler",
        "governor.compaction_handler",
        "governor.briefing",
    ),
    "UserPromptSubmit": ("local.handler", "hook.slash_command", "guards.cold_cache"),
    "PostToolUse": ("output.results.tool_output", "guards.facts_handler"),
    "PostToolUseFailure": ("output.results.tool_output", "guards.facts_handler"),
    "PostToolBatch": (
        "output.results.other_output",
        "guards.loops_handler",
        "guards.facts_handler",
    ),
    "PreCompact": ("governor.compaction_handler", "governor.briefing"),
    "Stop": ("hook.usage",),
    "SubagentStop": ("hook.usage",),
    "SessionEnd": ("guards.cold_cache", "hook.usage"),
    "ModReadLimit": ("output.results.read_limit",),
    "ModResult": ("output.results.mod_result", "output.results.usual_preview"),
    "ModLimits": ("guards.limits",),  # a reading of the subscription's limits has changed
    "ShellExit": ("output.results.shell_exit",),  # from hooks/trap.sh, not from the host
    "ModPlan": (
        "governor.deferral_handler",
        "governor.compaction_handler",
    ),  # the mod has met a session
    "ModMeasured": (
        "governor.deferral_handler",
        "governor.compaction_handler",
    ),  # a first response, or the first after a change
    "ModWindow": (
        "governor.compaction_handler",
    ),  # the context has reached a size that Python asked to hear of
}
MOD_PREFIX = "Mod"  # of the events that hooks/bridge.js sends

# Seconds after which the host kills the hook.
_TIMEOUTS = {"UserPromptSubmit": 30.0, "SessionEnd": 1.5}
_USUAL_TIMEOUT = 10.0


def timeout(event_name: str) -> float:
    return _TIMEOUTS.get(event_name, _USUAL_TIMEOUT)


def time_allowed(event_name: str) -> float:
    """Seconds for the handlers. The rest is for starting Python and writing the ledger."""
    return max(timeout(event_name) - 3, timeout(event_name) * 0.6)
