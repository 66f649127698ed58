"""Which of a server's models to try, in which order, and which to leave alone for a while."""

import math
import time
from contextlib import suppress
from itertools import islice

from tokeneconomizer.base import state
from tokeneconomizer.local.models import address, servers
from tokeneconomizer.local.models.results import ModelFailure
from tokeneconomizer.local.models.servers import LocalModel, Server
from tokeneconomizer.settings.sections import Routing

# A model to try, or a name that cannot be used, with the reason.
Link = LocalModel | tuple[str, ModelFailure]

LISTING_SECONDS = 3.0  # a live server lists its models at once
AUTO = "auto"
AUTO_LENGTH = 3
QUICK_BYTES = 10_000_000_000  # a larger model rarely loads and answers in time
_MOST_NAMED = 20

FIRST_BACKOFF_SECONDS = 120
LONGEST_BACKOFF_SECONDS = 1800
SERVER = ""  # in place of a model's name


class Backoff:
    """Remembers what was slow, so that a dead server or a cold model holds up one prompt only.

    With `active` false it neither remembers nor holds anything back.
    """

    def __init__(self, place: address.Address, *, active: bool) -> None:
        self._note = f"route.backoff.{place}"
        self._active = active
        self._slow = state.load(self._note) if active else {}

    def check(self, model: str, *, loaded: bool | None = None) -> None:
        """Raises while the model is left alone. One that has loaded since is free again."""
        entry = self._slow.get(model)
        if not entry or (loaded and entry["failure"] == "model_loading"):
            return
        # A clock that was set back must not prolong the wait.
        if 0 < (left := entry["since"] + entry["seconds"] - time.time()) <= entry["seconds"]:
            if entry["failure"] == "model_loading":
                raise ModelFailure("model_loading", "it is being loaded in the background")
            raise ModelFailure("backing_off", f"{entry['failure']}; next try in {left:.0f} s")

    def slow(self, model: str, failure: ModelFailure) -> None:
        before = self._slow.get(model, {}).get("seconds", 0)
        seconds = min(max(2 * before, FIRST_BACKOFF_SECONDS), LONGEST_BACKOFF_SECONDS)
        self._slow[model] = {"failure": failure.name, "since": time.time(), "seconds": seconds}
        self._save()

    def well(self, model: str) -> None:
        if self._slow.pop(model, None):
            self._save()

    def _save(self) -> None:
        if self._active:
            with suppress(OSError):  # only time is lost
                state.save(self._note, self._slow)


def find_chain(chosen: Routing, deadline: float = math.inf) -> tuple[Server, list[Link]]:
    """The server and the models to try on it. It sends no prompt, and raises ModelFailure."""
    deadline = min(deadline, time.monotonic() + LISTING_SECONDS)
    named = [name.strip() for name in chosen.models if name.strip().lower() != AUTO]
    server, installed = servers.find(address.current(chosen), named, deadline)
    links: list[Link] = []
    for name in dict.fromkeys(name.strip() for name in chosen.models):
        if name.lower() == AUTO:
            found = _discover(server, installed, deadline)
            links += found or [(name, _missing("no local chat model is installed", installed))]
        elif not (model := _match(name, installed)):
            links.append((name, _missing(f"{name} is not installed", installed)))
        elif not (model := server.details(model, deadline)).chats:
            links.append((name, _missing(f"{name} is not a chat model", installed)))
        elif model.in_cloud and not chosen.allow_cloud_models:
            links.append((name, ModelFailure("cloud_model", "see routing.allow_cloud_models")))
        else:
            links.append(model)
    return server, list(dict.fromkeys(links))


def _discover(server: Server, installed: list[LocalModel], deadline: float) -> list[LocalModel]:
    """Loaded models first, since loading evicts them; then the largest that is still quick."""
    likely = sorted((m for m in installed if m.chats and not m.in_cloud), key=_preference)
    detailed = (server.details(model, deadline) for model in likely)
    return list(islice((m for m in detailed if m.chats and not m.in_cloud), AUTO_LENGTH))


def _preference(model: LocalModel) -> tuple[bool, int]:
    return not model.loaded, model.size if model.size > QUICK_BYTES else -model.size


def _match(name: str, installed: list[LocalModel]) -> LocalModel | None:
    """By its name, with or without the tag."""
    by_name = {model.name.lower(): model for model in installed}
    wanted = name.lower()
    for spelling in (wanted, f"{wanted}:latest", wanted.removesuffix(":latest")):
        if spelling in by_name:
            return by_name[spelling]
    tagged = [m for key, m in by_name.items() if key.startswith(f"{wanted}:") and not m.in_cloud]
    return tagged[0] if len(tagged) == 1 else None


def _missing(problem: str, installed: list[LocalModel]) -> ModelFailure:
    names = ", ".join(model.name for model in installed[:_MOST_NAMED]) or "none"
    more = ", ..." if len(installed) > _MOST_NAMED else ""
    return ModelFailure("model_missing", f"{problem}; installed: {names}{more}")
