"""The state of the routing set-up, for `te doctor`. It lists models, and sends no prompt."""

from dataclasses import dataclass

from tokeneconomizer import settings
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.local import mode as modes
from tokeneconomizer.local.models import address, choice
from tokeneconomizer.local.models.results import ModelFailure
from tokeneconomizer.local.models.servers import LocalModel
from tokeneconomizer.settings.sections import Loops, Routing

_ADVICE = {
    "no_server": "Start Ollama with `ollama serve`, or set routing.server.",
    "model_missing": "Install a chat model with `ollama pull`, or correct routing.models.",
    "cloud_model": "Name a local model in routing.models, or set routing.allow_cloud_models.",
}
_OTHER_ADVICE = "Check the server, and the address in routing.server or OLLAMA_HOST."


@dataclass(frozen=True)
class RoutingHealth:
    """`ok` is false where something that the user asked for cannot work."""

    ok: bool
    summary: str
    advice: str = ""


def advice_for(failure: ModelFailure) -> str:
    return _ADVICE.get(failure.name, _OTHER_ADVICE)


def is_asked_for() -> bool:
    """Whether a setting asks for routing or a local model. The default only allows `local:`."""
    try:
        mode = modes.current()
    except Fault:
        return True  # `check` names the fault
    is_set_up = mode != "off" and bool(settings.chosen().get("routing"))
    return mode in ("shadow", "hard") or is_set_up or settings.get(Loops).judge


def check() -> RoutingHealth:
    try:
        mode, chosen = modes.current(), settings.get(Routing)
        if mode in ("off", "shadow"):
            return RoutingHealth(True, f"mode {mode}; no prompt goes to a local model")
        place = address.current(chosen)
    except Fault as fault:
        return RoutingHealth(False, str(fault))
    try:
        _, links = choice.find_chain(chosen)
    except ModelFailure as failure:
        links = [("", failure)]
    names = [link.name for link in links if isinstance(link, LocalModel)]
    problems = [link[1] for link in links if not isinstance(link, LocalModel)]
    parts = [f"mode {mode}"]
    if names:
        elsewhere = "" if place.is_this_machine else ", which is not this machine"
        parts.append(f"{', then '.join(names)} at {place}{elsewhere}")
    if not problems:
        return RoutingHealth(True, "; ".join(parts))
    # By default a local model is optional: without one, only `local:` is lost.
    wanted = mode == "hard" or chosen.server or chosen.models != Routing.models
    if not wanted:
        parts.append("local: prompts go to Claude")
    parts += map(str, problems)
    return RoutingHealth(not wanted, "; ".join(parts), advice_for(problems[0]))
