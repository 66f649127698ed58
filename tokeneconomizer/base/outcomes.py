"""The closed list of what can happen to a prompt. A reason implies its outcome."""

DIRECT = "DIRECT"
DIRECT_SKIP = "DIRECT SKIP"
BYPASS = "BYPASS"
CONTINUATION = "CONTINUATION"

REASONS: dict[str, dict[str, str]] = {
    DIRECT: {},
    DIRECT_SKIP: {
        "mode_off": "the mode is off",
        "mode_shadow": "the mode is shadow",
        "mode_soft": "the mode is soft, and the prompt does not start with local:",
        "fault": "the hook met a fault, which is recorded by name beside it",
    },
    BYPASS: {
        "slash_command": "a slash command",
        "injected": "text that the host sent, not the user",
        "cold_cache_hold": "held once, because the cache had expired",
    },
    CONTINUATION: {
        "acknowledgement": "a bare acknowledgement or go-ahead",
    },
}

OUTCOME_OF = {reason: outcome for outcome, reasons in REASONS.items() for reason in reasons}
