"""When Claude Code compacts of itself, and whether the user or their organisation chose that."""

import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table
from tokeneconomizer.claude import mod, models

VARIABLE = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
LEAST = 100_000
DEFAULTS = SMALL, EXPERIMENT, LONGEST = 200_000, 400_000, 1_000_000  # that nobody has to choose
NO_LONG_WINDOW = "CLAUDE_CODE_DISABLE_1M_CONTEXT"
MARGIN = 33_000  # the host compacts this far below its window
CHOSEN_SOURCES = ("env", "settings")  # of those that the host names for its window
UNTIL_REFUSED = "auto"  # with this source it names a point, but goes on until the API refuses
_SHARE_VARIABLE = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"  # older hosts obey it
_SUMMARY_ROOM = 20_000  # the part of MARGIN that shrinks with a limit on output
_SWITCHES = ("DISABLE_AUTO_COMPACT", "DISABLE_COMPACT")
# With either, the host cannot ask which experiments it is in, and takes the one for 400,000.
_OFFLINE = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY")
_PROVIDERS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD")


class Window(NamedTuple):
    compacts_at: int | None  # tokens of context; None where auto-compaction is off
    chosen_by: str = ""  # the setting or variable that decided it; empty for the host's default


def in_force(
    layers: Sequence[Json], environment: Mapping[str, str], model: str, *, largest: int = 0
) -> Window:
    """`layers` are the host's settings, the weakest first.

    `largest` is the largest context seen. One past the model's usual window shows the long variant.
    """
    settings = {key: value for layer in layers for key, value in layer.items()}
    environment = variables(layers, environment)
    if settings.get("autoCompactEnabled") is False:
        return Window(None, "autoCompactEnabled")
    for name in _SWITCHES:
        if _is_on(environment, name):
            return Window(None, name)
    most = models.named(model).window
    most = LONGEST if largest > most or "[1m]" in model else most
    most = SMALL if has_no_long_window(layers, environment) else most
    variable = environment.get(VARIABLE)
    for name, value in (
        (VARIABLE, None if variable == environment.get(mod.WINDOW_MARK) else variable),
        ("modelSettings", model_settings(layers, model).get("autoCompactWindow")),
        ("autoCompactWindow", settings.get("autoCompactWindow")),
    ):
        if value == "auto":  # the host's default, whatever a weaker setting says
            break
        if tokens := _tokens(value):
            return Window(min(max(tokens, LEAST), most) - MARGIN, name)
    chosen_by = _SHARE_VARIABLE if environment.get(_SHARE_VARIABLE) else ""
    default = EXPERIMENT if any(map(environment.get, _OFFLINE)) else LONGEST
    return Window(min(default, most) - MARGIN, chosen_by)


def has_no_long_window(layers: Sequence[Json], environment: Mapping[str, str]) -> bool:
    return _is_on(variables(layers, environment), NO_LONG_WINDOW)


def other_provider(layers: Sequence[Json], environment: Mapping[str, str]) -> str:
    """The variable that chooses a cloud with an API of its own, if one does."""
    names = (f"CLAUDE_CODE_USE_{name}" for name in _PROVIDERS)
    return next((name for name in names if _is_on(variables(layers, environment), name)), "")


def _is_on(environment: Mapping[str, str], name: str) -> bool:
    return environment.get(name, "").strip().lower() in ("1", "true", "yes", "on")


def compacting_now(context: int) -> int:
    """A window at which the host compacts this context, and nothing much smaller."""
    return max(context + MARGIN - _SUMMARY_ROOM, LEAST)


def _tokens(value: object) -> int:
    """300000, "300k" or "1m"; 0 for anything else."""
    written = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)([km]?)", str(value).strip().lower())
    return round(float(written[1]) * {"": 1, "k": 1e3, "m": 1e6}[written[2]]) if written else 0


def variables(layers: Sequence[Json], environment: Mapping[str, str]) -> Mapping[str, str]:
    """The host's environment, in which the settings' `env` wins."""
    tables = (table(layer.get("env")) for layer in layers)
    return ChainMap({name: str(v) for env in tables for name, v in env.items()}, environment)  # type: ignore[arg-type]


def model_settings(layers: Sequence[Json], model: str) -> Json:
    tables = (table(layer.get("modelSettings")).get(model.partition("[")[0]) for layer in layers)
    return {key: value for each in tables for key, value in table(each).items()}
