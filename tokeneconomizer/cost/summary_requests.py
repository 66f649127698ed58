"""What the requests for summaries cost in one session. No transcript lists them."""

from bisect import bisect_right
from typing import NamedTuple

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude.transcript.counts import NAMES
from tokeneconomizer.cost.replay import Assumptions, summary_input
from tokeneconomizer.cost.requests import BilledRequest
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.governor.state import PLUGIN
from tokeneconomizer.governor.timing import FOLD
from tokeneconomizer.ledger.schema import UNLISTED
from tokeneconomizer.ledger.tokens import Tokens

_HOOK_SECONDS = 30


class SummaryRequest(NamedTuple):
    """One attempt, whether or not it gave a summary."""

    before: int  # the place of the main agent's next request
    time: float
    is_ours: bool
    costs: tuple[float, float, float]  # the likely one, the worse and the better
    output: int = 0  # tokens, where the host told them


def find(
    main: list[BilledRequest], billed: list[BilledRequest], events: list[Json], tally: Tally
) -> list[SummaryRequest]:
    """`main` are the main agent's responses among all that was `billed`."""
    times = [request.time for request in main]
    found: list[SummaryRequest] = []
    unmeasured: dict[int, SummaryRequest] = {}
    last_result = 0.0
    for event in events:
        time, is_ours = event["at"] or event["ts"], event["cause"] == PLUGIN
        last_result = time if event["kind"] == "tool_output" else last_result
        if not (place := bisect_right(times, time)):
            continue
        # The plugin asks for a summary after a step's results, and for a fold at a prompt.
        in_mid_turn = last_result >= times[place - 1]
        is_asked = event["action"] == "asked" and in_mid_turn
        is_compaction = event["kind"] == "compaction"
        if is_compaction and event["method"] == FOLD:
            unmeasured.pop(place, None)
        elif is_asked or is_compaction:
            costs = _assumed(main[:place][-2:], time, tally, succeeded=is_compaction)
            unmeasured[place] = SummaryRequest(place, time, is_ours or is_asked, costs)
        elif event["kind"] == "summary":
            # At a prompt the cache has the last step too.
            costs = _measured(event, main[:place][-1 - in_mid_turn :], billed, tally)
            found.append(
                SummaryRequest(place, time, is_ours, costs, event["used"].get("output", 0))
            )
    for each in found:
        unmeasured.pop(each.before, None)
    return found + _by_the_totals([*unmeasured.values()], found, billed, tally)


def _assumed(
    last_two: list[BilledRequest], time: float, tally: Tally, *, succeeded: bool
) -> tuple[float, float, float]:
    last = last_two[-1]
    weights = tally.weights_of(last.model)
    step = max(last.context - last_two[0].context, 0)
    is_cold = last.ttl is not None and time - max(r.time for r in (last, *last.pings)) > last.ttl
    price = tally.write_price(last) if is_cold else weights.cache_read
    sent = summary_input(last.context, step, price, weights.input)
    output = weights.output * Assumptions().summary
    if succeeded:
        return sent + output, sent + 2 * output, sent
    return sent, sent + output, 0.0


def _measured(
    event: Json, last_two: list[BilledRequest], billed: list[BilledRequest], tally: Tally
) -> tuple[float, float, float]:
    last = last_two[-1]
    used = Tokens(*(event["used"].get(name, 0) for name in NAMES))
    told = BilledRequest(event["ts"], last.model, used)
    if told.context:  # some gateways report a summary's output alone
        return (tally.cost(told),) * 3
    likely, worse, better = _assumed(last_two, event["at"] or event["ts"], tally, succeeded=False)
    if None in (event["share"], event["since"], event["at"]):
        return likely + tally.cost(told), worse + tally.cost(told), better + tally.cost(told)

    def between(start: float, end: float) -> float:
        listed = (r for r in billed if start <= r.time < end and r.source != UNLISTED)
        return sum(tally.cost(request) * request.weight for request in listed) / last.weight

    # Of a failure the host tells only what its own estimate of the cost rose by. That takes in the
    # agents that worked meanwhile, and leaves out a response that broke off.
    share = event["share"] * between(event["since"], event["at"])
    cost = max(share - between(event["at"], event["ts"]), 0.0)
    return cost, max(cost * 1.1, likely), cost * 0.9


def _by_the_totals(
    assumed: list[SummaryRequest],
    measured: list[SummaryRequest],
    billed: list[BilledRequest],
    tally: Tally,
) -> list[SummaryRequest]:
    """Once the session is left, the host's totals tell their cost, along with its side requests."""
    unlisted = [request for request in billed if request.source == UNLISTED and not request.agent]
    # Such a row bears the time of the last summary that it covers, which precedes the record's.
    if not (assumed and unlisted and unlisted[-1].time >= assumed[-1].time - _HOOK_SECONDS):
        return assumed
    left = sum(map(tally.cost, unlisted)) - sum(each.costs[0] for each in measured)
    cost = max(left, 0.0) / len(assumed)
    if any(request.tokens.placeholders for request in billed):
        # The totals also make up for those counts, so they only bound the summary's.
        output = sum(request.tokens.output for request in unlisted) / len(assumed)
        cost -= tally.weights.output * max(output - Assumptions().summary, 0)
    return [each._replace(costs=(cost, cost, min(cost, each.costs[0]))) for each in assumed]
