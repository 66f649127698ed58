"""Replay real sessions under several thresholds, as if all had run on today's default model.

    python -m scripts.replay_thresholds SESSIONS [AT_PROMPT,WHEN_COLD,CEILING]...

SESSIONS is as for bench_audit.py. Thresholds are in thousands of tokens, and vary `balanced`.
Only the main agents count, with the default assumptions. Whatever window a session had, it is
replayed on a host with one of 400,000, which compacts at 367,000.
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import click

from tokeneconomizer.claude import window
from tokeneconomizer.cost import forecast, replay_requests
from tokeneconomizer.cost.forecast_inputs import ForecastInputs
from tokeneconomizer.cost.history import History
from tokeneconomizer.cost.replay import LIKELY, WORSE, Assumptions, Policy, Replay, scenarios
from tokeneconomizer.cost.replay_requests import ReplayRequest
from tokeneconomizer.cost.requests import Requests
from tokeneconomizer.cost.summary import Summary
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.windows import ASSUMED, Known
from tokeneconomizer.governor.profiles import BALANCED, LOSSLESS, PROFILES, Sizes
from tokeneconomizer.ledger import habits, index, ingest, traces
from tokeneconomizer.ledger.sums import Selection
from tokeneconomizer.report.table import DataTable
from tokeneconomizer.settings.sections import ColdCache, Weights

MODEL, READ_WEIGHT = "claude-opus-5-6", 0.05
COMPACTS_AT = window.EXPERIMENT - window.MARGIN
HOST_NOTE = f"Every session is replayed on a host that compacts at {COMPACTS_AT:,} tokens."
CASES = {name: scenarios(Assumptions())[name] for name in (LIKELY, WORSE)}
Conversation = tuple[list[ReplayRequest], dict[str, Policy]]


class _OnOneHost(ForecastInputs):
    def window(self, summary: Summary) -> Known:
        return Known(ASSUMED, COMPACTS_AT)


def conversations(ledger: index.Index) -> Iterator[Conversation]:
    ingest.Backlog(ledger).take_in()
    history = History(ledger, None)
    history.refresh(lambda _: nullcontext(lambda _: None))
    inputs = _OnOneHost((each for _, each in history.summaries()), habits.pauses(ledger, ""))
    tally, requests = Tally(Weights(), ColdCache()), Requests(ledger, Selection())
    for path, summary in history.summaries():
        if summary.agent or not (packed := history.trace(path)):
            continue
        trace = traces.unpack(packed)
        matched = requests.match(trace)
        requests.claim_all([each.number for each in matched if each.number])
        for each in matched:
            each.model = MODEL
        summary.model = MODEL
        policies = forecast.policies(summary, inputs, READ_WEIGHT)
        if any(each.in_period for each in matched):
            yield replay_requests.of(trace, matched, tally, {}), policies


def read(sessions: Path) -> list[Conversation]:
    histories = sorted(str(p.resolve()) for p in sessions.iterdir() if (p / "projects").is_dir())
    with tempfile.TemporaryDirectory() as top:
        os.environ.update(HOME=top, TE_HOME=f"{top}/te", CLAUDE_CONFIG_DIR=",".join(histories))
        return index.consult(lambda ledger: [*conversations(ledger)], index.NO_DEADLINE)


def table(every: list[Conversation], tried: tuple[str, ...]) -> DataTable:
    outcomes = defaultdict(list)
    for requests, policies in every:
        varied = {}
        for sizes in tried:
            profile = BALANCED._replace(growth=Sizes(*(int(n) * 1_000 for n in sizes.split(","))))
            varied[sizes] = policies[BALANCED.name]._replace(governor=profile)
        for name, policy in (policies | varied).items():
            for case, assumed in CASES.items():
                outcomes[name, case].append(Replay(policy, assumed).run(requests))

    def figures(name: str, case: str) -> tuple[str, str]:
        """What is avoided, and how many compacted sessions cost more than under lossless."""
        own, plain = outcomes[name, case], outcomes[forecast.BASELINE, case]
        share = 1 - sum(o.effective for o in own) / sum(o.effective for o in plain)
        pairs = zip(own, outcomes[LOSSLESS.name, case], strict=True)
        ratios = [a.effective / b.effective for a, b in pairs if a.compactions]
        dearer = f"{sum(r > 1 for r in ratios)} of {len(ratios)}"
        return f"{share:.1%}", f"{dearer}, by up to {max(ratios) - 1:.0%}" if max(
            ratios, default=0
        ) > 1 else "-"

    headers = ["Folds", "Summaries", "Avoided", "Dearer", "Worse case: avoided", "Dearer"]
    shown = DataTable([f"n={len(every)}", *headers])
    for name in (*PROFILES, *tried):
        folds = sum(each.folds for each in outcomes[name, LIKELY])
        summaries = sum(each.summaries for each in outcomes[name, LIKELY])
        shown.add(name, folds, summaries, *figures(name, LIKELY), *figures(name, WORSE))
    return shown


@click.command(help=__doc__)
@click.argument("sessions", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("thresholds", nargs=-1)
def main(sessions: Path, thresholds: tuple[str, ...]) -> None:
    click.echo(f"{table(read(sessions), thresholds).markdown()}\n\n{HOST_NOTE}")


if __name__ == "__main__":
    main()
