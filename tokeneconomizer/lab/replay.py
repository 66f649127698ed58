"""Sending prompts down the hook's own path, in the mode hard, and keeping every draft."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tokeneconomizer import settings
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.call import MODEL_MARGIN_SECONDS
from tokeneconomizer.hook import events
from tokeneconomizer.lab.run import CallResult, StoredRun
from tokeneconomizer.lab.runformat import CorpusCase, Slot
from tokeneconomizer.local import health
from tokeneconomizer.local.answer import answer
from tokeneconomizer.local.mode import route
from tokeneconomizer.local.models import choice
from tokeneconomizer.local.models.chain import LOAD_SECONDS
from tokeneconomizer.local.models.results import ModelFailure
from tokeneconomizer.local.models.servers import LocalModel
from tokeneconomizer.settings.sections import Routing

KIND = "replay"


class PromptReplay:
    """With `gate_only`, no server is needed, and the run ends at the decision."""

    def __init__(self, model: str | None, *, gate_only: bool = False) -> None:
        self._chosen = settings.get(Routing)
        if model is not None:
            self._chosen.models = [model]
        self._gate_only = gate_only
        self._seconds = events.time_allowed("UserPromptSubmit") - MODEL_MARGIN_SECONDS
        self.config: dict[str, Any] = {"gate_only": True} if gate_only else self._prepare()

    def start(self, folder: Path, cases: Sequence[CorpusCase], passes: int) -> StoredRun:
        plan = [Slot(case.id, repeat=repeat) for repeat in range(passes) for case in cases]
        return StoredRun.start(folder, KIND, cases, self.config, plan)

    def execute(self, run: StoredRun, advance: Callable[[int], None]) -> None:
        run.execute(self._perform, advance)

    def _prepare(self) -> dict[str, Any]:
        """Check that the models exist, and load the first, so that no prompt pays for that."""
        chosen = self._chosen
        try:
            server, links = choice.find_chain(chosen)
            models = []
            for link in links:
                if not isinstance(link, LocalModel):
                    raise link[1]
                models.append(link)
            server.load(models[0], time.monotonic() + LOAD_SECONDS)
        except ModelFailure as failure:
            raise UserError(f"{failure}. {health.advice_for(failure)}") from None
        return {
            "model": chosen.models,
            # Sorted, since the order of `auto` follows what happens to be loaded.
            "weights": sorted(f"{model.name} {model.digest}".strip() for model in models),
            "deadline_seconds": min(self._seconds, chosen.timeout_seconds),
            "max_answer_tokens": chosen.max_answer_tokens,
        }

    def _perform(self, _: Slot, case: CorpusCase) -> CallResult:
        attached = bool(case.input.get("attachments"))
        decision = route(case.input["prompt"], mode="hard", attachments=attached)
        if decision.reason or self._gate_only:
            return CallResult(details={"eligible": not decision.reason, "reason": decision.reason})
        # Without the back-off, or one slow prompt would decide the fate of those after it.
        reply = answer(
            decision.text, time.monotonic() + self._seconds, self._chosen, back_off=False
        )
        drafts = {
            f"draft{number}": attempt.draft.encode(errors="replace")
            for number, attempt in enumerate(reply.attempts)
            if attempt.draft
        }
        return CallResult(
            outputs=drafts,
            failure=reply.failure.name if reply.failure else None,
            hit_deadline=any(attempt.hit_deadline for attempt in reply.attempts),
            details={
                "eligible": True,
                "attempts": [attempt.to_json() for attempt in reply.attempts],
                "decisive": reply.attempts.index(reply.decisive),
                "tokens": reply.tokens,
            },
        )
