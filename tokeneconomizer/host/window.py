"""When Claude Code compacts of itself, and whether the user or their organisation chose that."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table
from tokeneconomizer.host import models

VARIABLE = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"
DEFAULT, LEAST, LONGEST = 400_000, 100_000, 1_000_000
MARGIN = 33_000  # the host compacts this far below its window
_SWITCHES = ("DISABLE_AUTO_COMPACT", "DISABLE_COMPACT")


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
        if environment.get(name, "").lower() in ("1", "true", "yes", "on"):
            return Window(None, name)
    most = models.named(model).window
    most = LONGEST if largest > most or "[1m]" in model else most
    for name, value in (
        (VARIABLE, environment.get(VARIABLE)),
        ("modelSettings", model_settings(layers, model).get("autoCompactWindow")),
        ("autoCompactWindow", settings.get("autoCompactWindow")),
    ):
        if str(value).strip().isdecimal():
            return Window(min(max(int(str(value)), LEAST), most) - MARGIN, name)
    return Window(min(DEFAULT, most) - MARGIN)


def variables(layers: Sequence[Json], environment: Mapping[str, str]) -> Mapping[str, str]:
    """The host's environment, in which the settings' `env` wins."""
    tables = (table(layer.get("env")) for layer in layers)
    return ChainMap({name: str(v) for env in tables for name, v in env.items()}, environment)  # type: ignore[arg-type]


def model_settings(layers: Sequence[Json], model: str) -> Json:
    tables = (table(layer.get("modelSettings")).get(model.partition("[")[0]) for layer in layers)
    return {key: value for each in tables for key, value in table(each).items()}
