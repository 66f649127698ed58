"""Takes the session's new usage into the ledger, and warns once when the budget is crossed."""

from __future__ import annotations

import sqlite3
import time

from tokeneconomizer import settings
from tokeneconomizer.base import state
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.host import replies
from tokeneconomizer.host.transcripts import find
from tokeneconomizer.ledger import index, ingest, sums, tokens
from tokeneconomizer.settings.sections.budget import Budget
from tokeneconomizer.settings.sections.weights import Weights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.hook.call import Call

PATIENCE_SECONDS = 1.0


def handle(call: Call) -> None:
    transcript = call.event.transcript
    found = find.of_session(transcript) if transcript else []
    if found:
        # Half of the time is left for the step that is under way at the deadline.
        deadline = time.monotonic() + min(PATIENCE_SECONDS, call.seconds_left() / 2)
        try:
            done = index.use(lambda ledger: ingest.Backlog(ledger, found).take_in(), deadline)
        except index.Busy:
            done = False
        except sqlite3.Error as error:
            raise Fault("index_unusable", str(error)) from None
        if not done:
            ingest.in_background(transcript)
            return
    if call.event.name == "Stop":
        _watch_budget(call)


def _watch_budget(call: Call) -> None:
    budget, today = settings.get(Budget), sums.today()
    if not budget.daily_tokens:
        return

    def used_today(ledger: index.Index) -> float:
        ledger.sync()
        used, overhead = sums.totals(ledger, today)
        if budget.counts == "all":
            return used.all
        return tokens.effective(used, settings.get(Weights), overhead.tokens)

    used = round(index.use(used_today, time.monotonic() + PATIENCE_SECONDS))
    limit = budget.daily_tokens
    if used > limit and state.first_time(f"budget.{today.since}.{limit}"):
        unit = "effective tokens" if budget.counts == "effective" else "tokens"
        call.record("guard", mechanism="budget", action="warned")
        call.send(
            replies.notice(
                f"TokenEconomizer: today's {used:,} {unit} are over your daily budget of "
                f"{limit:,}. /tokeneconomizer usage --since today --by session shows where."
            )
        )
