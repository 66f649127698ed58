"""The closed list of what can happen to a prompt. A reason implies its outcome."""

DIRECT = "DIRECT"
DIRECT_SKIP = "DIRECT SKIP"
BYPASS = "BYPASS"
CONTINUATION = "CONTINUATION"

# Why the gate keeps a prompt for Claude.
REFUSALS = {
    "attachments": "it has an attachment, which a local model would not see",
    "headless": "the run is headless, where a script would take the answer for Claude's",
    "hidden_answer": "this front end may not show a local answer",
    "long_prompt": "it is too long to be a quick question",
    "asks_for_action": "it asks for something to be done",
    "refers_to_project": "it refers to the project or its state",
    "refers_to_conversation": "it refers to something said earlier",
    "needs_current_facts": "its answer changes with time",
    "not_general": "nothing shows it to be a general question",
}

# Why a local model gave no answer that could be shown.
FAILURES = {
    "no_server": "no server could be reached",
    "model_missing": "the server has no such chat model",
    "cloud_model": "the model runs in a cloud, which the settings do not allow",
    "model_loading": "the model was still loading",
    "timeout": "no answer came before the deadline",
    "backing_off": "the server or model was slow a moment ago, and is left alone for a while",
    "http_error": "the server replied with an error",
    "malformed_reply": "the server's reply could not be read",
    "empty_answer": "the answer was empty",
    "cut_off": "the answer was cut off",
    "prompt_too_long": "the prompt does not fit the model's window",
    "abstained": "the model said that it could not answer",
    "ungrounded": "the answer cited files or claimed actions that the model cannot know",
}

REASONS: dict[str, dict[str, str]] = {
    DIRECT: {"answered": "a local model answered, and Claude did not run"},
    DIRECT_SKIP: {
        "mode_off": "the mode is off",
        "mode_shadow": "the mode is shadow",
        "mode_soft": "the mode is soft, and the prompt does not start with local:",
        **REFUSALS,
        **FAILURES,
        "no_python": "the plugin's Python was missing, or still being set up",
        "fault": "the hook met a fault, which is recorded by name beside it",
    },
    BYPASS: {
        "slash_command": "a slash command",
        "injected": "text that the host sent, not the user",
        "claude_prefix": "it starts with claude:",
        "answer_rejected": "claude: alone, which asks Claude what was last answered locally",
        "cold_cache_hold": "held once, because the cache had expired",
    },
    CONTINUATION: {
        "acknowledgement": "a bare acknowledgement or go-ahead",
    },
}

ASKED_A_LOCAL_MODEL = {*REASONS[DIRECT], *FAILURES}  # reasons
OUTCOME_OF = {reason: outcome for outcome, reasons in REASONS.items() for reason in reasons}
