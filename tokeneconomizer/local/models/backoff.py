"""Remembering what was slow, so that one dead server or cold model holds up one prompt only."""

import time

from tokeneconomizer.base import state
from tokeneconomizer.local.models.address import Address
from tokeneconomizer.local.models.results import Failure

FIRST_SECONDS = 120
LONGEST_SECONDS = 1800
SERVER = ""  # in place of a model's name


class Backoff:
    """With `active` false it neither remembers nor holds anything back."""

    def __init__(self, address: Address, *, active: bool = True) -> None:
        self._note = f"route.backoff.{address}"
        self._active = active
        self._slow = state.load(self._note) if active else {}

    def check(self, model: str, *, loaded: bool | None = None) -> None:
        """Raise Failure while the model is left alone. One that has loaded since is free again."""
        entry = self._slow.get(model)
        if not entry or (loaded and entry["failure"] == "model_loading"):
            return
        # A clock that was set back must not prolong the wait.
        if 0 < (left := entry["since"] + entry["seconds"] - time.time()) <= entry["seconds"]:
            if entry["failure"] == "model_loading":
                raise Failure("model_loading", "it is being loaded in the background")
            raise Failure("backing_off", f"{entry['failure']}; next try in {left:.0f} s")

    def slow(self, model: str, failure: Failure) -> None:
        before = self._slow.get(model, {}).get("seconds", 0)
        seconds = min(max(2 * before, FIRST_SECONDS), LONGEST_SECONDS)
        self._slow[model] = {"failure": failure.name, "since": time.time(), "seconds": seconds}
        self._save()

    def well(self, model: str) -> None:
        if self._slow.pop(model, None):
            self._save()

    def _save(self) -> None:
        try:
            if self._active:
                state.save(self._note, self._slow)
        except OSError:
            pass  # only time is lost
