"""One arm's figures: from the server's bill, with `te tune`'s forecast or `te usage`'s receipt."""

import orjson

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude import models
from tokeneconomizer.claude.transcript import counts
from tokeneconomizer.cost import (
    forecast,
    forecast_inputs,
    past_changes,
    receipt,
    replay,
    summary,
    undoing,
)
from tokeneconomizer.governor import deferral, pings, profiles, shortening, timing
from tokeneconomizer.lab.ab import as_history, evidence
from tokeneconomizer.lab.ab.arms import CONTROL
from tokeneconomizer.lab.run import StoredRun
from tokeneconomizer.lab.runformat import CorpusCase, Score, StoredCall
from tokeneconomizer.lab.session import benchmark, script
from tokeneconomizer.lab.session.model import PING, STEP, SUMMARY, Billed
from tokeneconomizer.ledger import tokens
from tokeneconomizer.settings.sections import Weights

FORECASTING = (
    *(timing, deferral, pings, profiles, shortening),
    *(forecast, forecast_inputs, past_changes, receipt, replay, summary, undoing),
)
WEIGHTS = Weights()
WEIGHTS.cache_read = models.named(script.MODEL).cache_read


def score(run: StoredRun, call: StoredCall, case: CorpusCase) -> Score:
    if call.failure:
        return Score(passed=False, details={"failure": call.failure})
    bill = [Billed(**line) for line in orjson.loads(run.raw(call.outputs[benchmark.BILL]))]
    last_request = run.raw(call.outputs[benchmark.LAST_REQUEST])
    metrics = of_bill(bill) | {"instruction_kept": script.INSTRUCTION.encode() in last_request}
    if call.slot.variant == CONTROL:
        tuned = _report(run, call, "tune")
        expected = tuned["profiles"][run.manifest.config["profile"]]
        metrics |= {
            "forecast_baseline": tuned["baseline"],
            "forecast_effective": expected["effective"],
            "forecast_compactions": expected["compactions"],
            "forecast_folds": expected["folds"],
            "forecast_pings": expected["pings"],
        }
    else:
        metrics["receipt"] = _report(run, call, "usage")["receipt"]["avoided"]
    faults = evidence.of_call(run, call).faults()
    return Score(passed=True, metrics=metrics, details={"faults": faults})


def of_bill(bill: list[Billed]) -> dict[str, float]:
    used = sum((tokens.Tokens(**counts.read(line.usage)) for line in bill), tokens.Tokens())
    steps = [line for line in bill if line.kind == STEP]
    contexts = [counts.context_size(line.usage) for line in steps]
    compactions = [line for line in bill if line.kind == SUMMARY or line.after_fold]
    others = [line for line in bill if line.kind != PING]
    return {
        "effective": round(tokens.effective(used, WEIGHTS)),
        "prompts": sum(line.at_prompt for line in steps),
        "requests": len(others),
        "pings": len(bill) - len(others),
        "cold_requests": sum(not counts.read(line.usage)["cache_read"] for line in others[1:]),
        "first_request": contexts[0],
        "largest_request": max(contexts),
        "compactions": len(compactions),
        "folds": sum(line.after_fold for line in bill),
        "compactions_at_prompt": sum(line.at_prompt for line in compactions),
    }


def _report(run: StoredRun, call: StoredCall, name: str) -> Json:
    try:
        return as_history.report(name, run, [call])
    except UserError as error:
        raise UserError(
            f"{call.slot.case}: {error}; the run is kept, so try te bench rescore {run.folder}"
        ) from None
