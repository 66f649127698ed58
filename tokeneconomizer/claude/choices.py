"""What the user or their organisation chose in Claude Code, and the plugin must leave alone.

Each function names the variable or setting that made the choice, or returns nothing.
"""

from collections.abc import Mapping, Sequence

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude import window

LIFETIME_VARIABLE = "CLAUDE_CODE_PROMPT_CACHE_TTL"
LIFETIME_MARK = "TE_LIFETIME"  # has the same value where the mod set that variable
_LIFETIME_SWITCHES = (
    "ENABLE_PROMPT_CACHING_1H",
    "ENABLE_PROMPT_CACHING_1H_BEDROCK",
    "FORCE_PROMPT_CACHING_5M",
)
_AGENT_MODELS = (
    "CLAUDE_CODE_SUBAGENT_MODEL",
    "CLAUDE_CODE_SUBAGENT_MODEL_FORCE",
    "CLAUDE_CODE_SUBAGENT_NO_SMALL_MODELS",
)


def of_lifetime(layers: Sequence[Json], environment: Mapping[str, str]) -> str:
    own = environment.get(LIFETIME_MARK)
    if own and own == environment.get(LIFETIME_VARIABLE):
        environment = {**environment, LIFETIME_VARIABLE: ""}
    names = (LIFETIME_VARIABLE, *_LIFETIME_SWITCHES)
    return _variable(layers, environment, *names) or _setting(layers, "promptCacheTtl")


def of_effort(layers: Sequence[Json], environment: Mapping[str, str], model: str) -> str:
    for_model = "modelSettings" if "effortLevel" in window.model_settings(layers, model) else ""
    variable = _variable(layers, environment, "CLAUDE_CODE_EFFORT_LEVEL")
    return variable or for_model or _setting(layers, "effortLevel") or _setting(layers, "agent")


def of_agent_model(layers: Sequence[Json], environment: Mapping[str, str]) -> str:
    return _variable(layers, environment, *_AGENT_MODELS)


def _variable(layers: Sequence[Json], environment: Mapping[str, str], *names: str) -> str:
    values = window.variables(layers, environment)
    return next((n for n in names if values.get(n, "").lower() not in ("", "0", "false")), "")


def _setting(layers: Sequence[Json], key: str) -> str:
    return key if any(layer.get(key) for layer in layers) else ""
