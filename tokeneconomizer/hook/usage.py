"""Takes the session's new usage into the ledger, and warns once when the budget is crossed."""

import time

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base import state
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import replies
from tokeneconomizer.claude.transcript import find
from tokeneconomizer.ledger import index, ingest, sums, weights
from tokeneconomizer.settings.sections import Budget, Weights

ENDED_NOTE, ENDED_KEPT = "usage.ended", 4
LEFT_IN_PLACE = ("clear", "resume")  # reasons for SessionEnd after which the host goes on
PATIENCE_SECONDS = 1.0
MOST_LEDGER_BYTES = 1_000_000  # an index that lacks more is being rebuilt, and no hook waits for it


def handle(call: HookCall) -> None:
    transcripts = _transcripts(call)
    found = find.of_sessions(transcripts)

    def take_in(ledger: index.Index) -> bool:
        return ledger.bytes_behind() < MOST_LEDGER_BYTES and ingest.Backlog(ledger, found).take_in()

    # Half of the time is left for the step that is under way at the deadline.
    deadline = time.monotonic() + min(PATIENCE_SECONDS, call.seconds_left() / 2)
    try:
        done = not found or index.use(take_in, deadline)
    except index.Busy:
        done = False
    if not done:
        ingest.in_background(*transcripts)
        return
    if call.event.name == "Stop":
        _watch_budget(call)


def _transcripts(call: HookCall) -> list[str]:
    """This session's, and the last few that ended: `/clear` writes the totals after SessionEnd."""
    ended = [*state.load(ENDED_NOTE).get("transcripts", ())]
    own = [call.event.transcript] if call.event.transcript else []
    transcripts = [path for path in ended if path not in own] + own
    if own and call.event.name == "SessionEnd" and call.event.text("reason") in LEFT_IN_PLACE:
        state.save(ENDED_NOTE, {"transcripts": transcripts[-ENDED_KEPT:]})
    return transcripts


def _watch_budget(call: HookCall) -> None:
    budget, today = settings.get(Budget), sums.today()
    if not mechanisms.in_force("budget"):
        return

    def used_today(ledger: index.Index) -> float:
        ledger.sync()
        used, overhead = sums.by_model(ledger, today)
        if budget.counts == "all":
            return sum(each.all for each in used.values())
        return weights.effective(used, settings.get(Weights), overhead.tokens)

    used = round(index.use(used_today, time.monotonic() + PATIENCE_SECONDS))
    limit = budget.daily_tokens
    if used > limit and state.first_time(f"budget.{today.since}.{limit}"):
        unit = "effective tokens" if budget.counts == "effective" else "tokens"
        call.record_action("budget", "warned")
        call.send(
            replies.notice(
                f"TokenEconomizer: today's {used:,} {unit} are over your daily budget of "
                f"{limit:,}. /tokeneconomizer usage --since today --by session shows where."
            )
        )
