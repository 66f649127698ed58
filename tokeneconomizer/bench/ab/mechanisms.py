"""The parts of the plugin that a trial can switch on alone."""

TRIMS = "trims"
INTERACTIVE_ONLY = ("routing", "cold-cache")  # a run of `claude -p` gives them nothing to do

# Each mechanism's settings, as (section, key, on, off). An `on` of None is the user's choice.
MECHANISMS: dict[str, list[tuple[str, str, object, object]]] = {
    "compression": [
        ("compression", "enabled", True, False),
        ("compression", "failing_commands", None, False),
    ],
    "web": [("web", "enabled", True, False)],
    "routing": [("routing", "mode", "hard", "off")],
    "cold-cache": [("cold_cache", "warn", True, False), ("cold_cache", "hold", None, False)],
    "loops": [("loops", "enabled", True, False)],
    "facts": [("facts", "enabled", True, False)],
    TRIMS: [],  # entries in the host's settings
}
