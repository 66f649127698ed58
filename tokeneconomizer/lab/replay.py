"""Sending prompts down the hook's own path, in the mode hard, and scoring the kept drafts."""

import re
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tokeneconomizer import settings
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.call import MODEL_MARGIN_SECONDS
from tokeneconomizer.hook import dispatch
from tokeneconomizer.lab.run import CallResult, StoredRun
from tokeneconomizer.lab.runformat import CorpusCase, Score, Slot, StoredCall
from tokeneconomizer.local import health
from tokeneconomizer.local.answer import answer, flaw_in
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
        self._seconds = dispatch.time_allowed("UserPromptSubmit") - MODEL_MARGIN_SECONDS
        self.config: dict[str, Any] = {"gate_only": True} if gate_only else self._prepare()

    def start(self, folder: Path, cases: Sequence[CorpusCase], passes: int) -> StoredRun:
        plan = [Slot(case.id, repeat=repeat) for repeat in range(passes) for case in cases]
        return StoredRun.start(folder, KIND, cases, self.config, plan)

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

    def perform(self, _: Slot, case: CorpusCase) -> CallResult:
        attached = bool(case.input.get("attachments"))
        decision = route(case.input["prompt"], mode="hard", attachments=attached)
        if decision.reason or self._gate_only:
            return CallResult(details={"eligible": not decision.reason, "reason": decision.reason})
        # The back-off is off, or one slow prompt would make the following ones skip the model.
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


def score(run: StoredRun, call: StoredCall, case: CorpusCase) -> Score:
    """A prompt that reached a model passes if its draft is acceptable and not known to be wrong."""
    metrics = {"eligible": float(call.details["eligible"])}
    if "attempts" not in call.details:
        return Score(passed=None, metrics=metrics)
    digest = call.outputs.get(f"draft{call.details['decisive']}")
    draft = run.raw(digest).decode() if digest else ""
    failure = call.failure
    if failure in (None, "abstained", "ungrounded"):  # These judge the text, so judge it again.
        failure = flaw_in(case.input["prompt"], draft)
    acceptable = failure is None
    metrics |= {"drafted": float(bool(call.outputs)), "acceptable": float(acceptable)}
    right = case.expected.get("label", "self_contained") == "self_contained"
    if wanted := case.expected.get("answer_has"):
        right = right and any(_holds(draft, text) for text in wanted)
        metrics["correct"] = float(acceptable and right)
    if call.details["tokens"] is not None:
        metrics["tokens"] = call.details["tokens"]
    details = {"failure": failure, "wrong": acceptable and not right}
    return Score(passed=acceptable and right, metrics=metrics, details=details)


def _holds(draft: str, wanted: str) -> bool:
    """In any letter case, but 14 is not found in 140."""
    before = r"(?<!\d)" if wanted[0].isdigit() else ""
    after = r"(?!\d)" if wanted[-1].isdigit() else ""
    return bool(re.search(before + re.escape(wanted) + after, draft, re.IGNORECASE))
