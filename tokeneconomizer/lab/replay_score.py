"""Scoring one replayed prompt from its kept draft."""

import re

from tokeneconomizer.lab.run import StoredRun
from tokeneconomizer.lab.runformat import CorpusCase, Score, StoredCall
from tokeneconomizer.local import answer

MODULES = (__name__, answer.__name__)


def score(run: StoredRun, call: StoredCall, case: CorpusCase) -> Score:
    """A prompt that reached a model passes if its draft is acceptable and not known to be wrong."""
    metrics = {"eligible": float(call.details["eligible"])}
    if "attempts" not in call.details:
        return Score(passed=None, metrics=metrics)
    digest = call.outputs.get(f"draft{call.details['decisive']}")
    draft = run.raw(digest).decode() if digest else ""
    failure = call.failure
    if failure in (None, "abstained", "ungrounded"):  # a verdict on the text, so given anew
        failure = answer.flaw_in(case.input["prompt"], draft)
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
