"""Which handlers each event has, and how long they may take.

A test keeps hooks/hooks.json and the mod in step with these tables.
"""

PROMPT = "UserPromptSubmit"
MOD_PREFIX = "mod."

# Each is `module:function` inside the package, or a module with a `handle`. They run in order.
HANDLERS: dict[str, tuple[str, ...]] = {
    # The host's events, from a command hook or from the mod in its place.
    "SessionStart": (
        "hook.session:renew_environment",
        "hook.session",
        "guards.cold_cache:at_start",
        "guards.facts_handler:brief",
        "governor.compaction:after_compaction",
        "governor.briefing:send_brief",
    ),
    PROMPT: ("local.handler", "hook.slash_command", "guards.cold_cache:at_prompt"),
    "PostToolUse": ("output.results.tool_output", "guards.facts_handler:learn"),
    "PostToolUseFailure": ("output.results.tool_output", "guards.facts_handler:learn"),
    "PostToolBatch": (
        "output.results.counting",
        "governor.whole_listings",
        "governor.read_again",
        "guards.loops_handler",
        "guards.facts_handler:learn",
    ),
    "PreCompact": ("governor.compaction:before_compaction", "governor.briefing:guide_summary"),
    "Stop": ("hook.usage",),
    "SubagentStop": ("hook.usage",),
    "SessionEnd": ("guards.cold_cache:at_end", "hook.usage"),
    # From hooks/trap.sh.
    "ShellExit": ("output.results.shell_exit",),
    # The mod's own.
    "mod.hello": ("output.results.mod_result:tell_least_size",),
    "mod.plan": (
        "governor.deferral:plan",
        "governor.compaction:begin",
        "governor.listings:plan",
        "governor.warming:tell_interval",
        "governor.warming:choose_lifetime",
        "governor.agents:plan",
        "governor.effort:plan",
        "governor.thinning:plan",
    ),
    "mod.skills": ("governor.listings:shorten_skills",),
    "mod.servers": ("governor.listings:shorten_servers",),
    "mod.skill": ("governor.skill_pointer",),
    "mod.agent_tools": ("governor.agents:defer_tools",),
    "mod.agent_began": ("governor.agents:record",),
    "mod.explore": ("governor.agents:choose_explore_model",),
    "mod.ping_due": ("governor.warming:before_ping",),
    "mod.pinged": ("governor.warming:after_ping",),
    "mod.turn": ("governor.effort:before_turn",),
    "mod.turn_end": ("governor.effort:after_turn",),
    "mod.read": ("governor.thinning",),
    "mod.offer": ("governor.folding:offer_recall",),
    "mod.start": ("governor.folding:offer_recall_again",),
    "mod.prompt": ("governor.for_receipts:record_continuation", "governor.compaction:at_prompt"),
    "mod.response": (
        "hook.session:mark_late",
        "governor.deferral:record",
        "governor.warming:record_lifetime",
        "governor.for_receipts:record_window",
        "governor.compaction:after_response",
    ),
    "mod.tools_done": ("governor.compaction:after_tools",),
    "mod.compacting": ("governor.folding:begin",),
    "mod.compacted": ("governor.folding:end",),
    "mod.summarised": ("governor.for_receipts:record_summary",),
    "mod.recall": ("governor.recall:answer",),
    "mod.read_limit": ("output.results.mod_result:raise_read_limit",),
    "mod.result": ("output.results.mod_result", "output.results.mod_result:keep_usual_size"),
    "mod.limits": ("guards.pace_handler",),
}

# Their replies only keep what would be lost, so they are sent even if they cannot be recorded.
ALWAYS_ANSWERED = ("mod.compacted", "mod.recall")

# Seconds after which the host kills a command hook, and the mod its child.
_TIMEOUTS = {PROMPT: 30.0, "SessionEnd": 1.5}
_USUAL_TIMEOUT = 10.0


def timeout(event_name: str) -> float:
    return _TIMEOUTS.get(event_name, _USUAL_TIMEOUT)


def time_allowed(event_name: str) -> float:
    """Seconds for the handlers. The rest is for starting Python and writing the ledger."""
    return max(timeout(event_name) - 3, timeout(event_name) * 0.6)
