"""`te tune`: which profile to use, by a replay of the user's own history."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base.text import plural, rounded
from tokeneconomizer.claude.transcript.conversation import HUGE, TORN
from tokeneconomizer.cost import forecast
from tokeneconomizer.cost.bill import Bill
from tokeneconomizer.cost.forecast import BASELINE
from tokeneconomizer.cost.replay import LIKELY
from tokeneconomizer.cost.replay_requests import CHEAP_READ_WEIGHT
from tokeneconomizer.governor.profiles import BALANCED, LEAN, LOSSLESS, PROFILES
from tokeneconomizer.ledger import weights
from tokeneconomizer.report import usage_data, usage_text
from tokeneconomizer.report.document import Chart, Command, Notes, ReportDocument
from tokeneconomizer.report.receipt import window_note, windows_json
from tokeneconomizer.report.table import MIN_SAMPLE, TOO_FEW, DataTable, Rate, percent
from tokeneconomizer.report.usage import UsageReport
from tokeneconomizer.settings import profile
from tokeneconomizer.settings.sections import Cache

VERSION = 1
# The share of the cost that a profile must avoid beyond the one before it, to be worth its loss.
_WORTH = {BALANCED.name: 0.01, LEAN.name: 0.05}
_ODD_KINDS_SHOWN = 5
OF_BASELINE = "of the cost with no plugin"


def recommended(bill: Bill) -> str | None:
    """None with too little history."""
    if bill.forecast.counts["requests"] < MIN_SAMPLE:
        return None
    best, avoided = LOSSLESS.name, bill.forecast.weighted
    for name, least in _WORTH.items():
        if avoided(name) > 0 and avoided(name) - avoided(best) >= least * bill.weighted_baseline:
            best = name
    return best


def document(
    bill: Bill, usage: UsageReport, *, complete: bool, whole: bool = False
) -> ReportDocument:
    """Only the `whole` one shows the replay's assumptions."""
    best, current = recommended(bill), profile.in_force()
    notes = [*_notes(bill, usage, complete, whole=True)]
    shown = ReportDocument(_json(bill, usage, complete) | {"notes": notes})
    shown.say(answer(bill))
    if best is None:
        return shown
    if best != current and not profile.from_environment():
        shown.add(Command(f"You are on {current}. To change:", f"te tune --apply {best}"))
    elif best != current:
        shown.say(f"You are on {current}, by TE_PROFILE, which overrides te tune --apply.")
    else:
        shown.say("That is the profile in force.")
    shown.add(table(bill))
    gives_up = [f"{each.name} gives up {each.gives_up}" for each in PROFILES.values()]
    shown.add(Notes([*gives_up, *_beside_the_table(bill)]))
    _add_lifetimes(shown, bill)
    shown.notes(_notes(bill, usage, complete, whole=whole))
    return shown


def answer(bill: Bill) -> str:
    best, counts = recommended(bill), bill.forecast.counts
    if best is None:
        return (
            f"There is too little history to tell: {plural(counts['requests'], 'request')}, and a "
            f"forecast needs {MIN_SAMPLE}. Work for a while, or choose a longer period."
        )
    opening = f"{'Stay on' if best == LOSSLESS.name else 'Use'} {best}"
    compacting = bill.forecast.avoided(BALANCED.name) - bill.forecast.avoided(LOSSLESS.name)
    dearer = f" Folding would have cost about {rounded(-compacting)} more."
    early, usual = (bill.forecast.outcomes[each.name, LIKELY] for each in (BALANCED, LOSSLESS))
    because = dearer if compacting < 0 and early.compactions > usual.compactions else ""
    return f"{opening}: it {_effect(bill, best)}.{because}"


def worth(bill: Bill) -> str:
    """Whether the plugin is worth installing. Empty with too little history."""
    if recommended(bill) is None:
        return ""
    effect = _effect(bill, profile.in_force())
    return f"The plugin {effect}. That is an estimate, from a replay."


def _effect(bill: Bill, name: str) -> str:
    avoided, sessions = bill.forecast.avoided(name), bill.forecast.counts["sessions"]
    return (
        f"would have {'avoided' if avoided >= 0 else 'added'} about {rounded(abs(avoided))} "
        f"effective tokens in your {plural(sessions, 'session')}, "
        f"{abs(share(bill, name).value or 0):.1%} {OF_BASELINE}"
    )


def table(bill: Bill) -> Chart:
    headers = ["Profile", "Effective", "Least", "Most", "Avoided", "Folds", "Summaries"]
    chart = Chart(DataTable(headers), [])
    for name in (BASELINE, *PROFILES):
        outcome, tokens = bill.forecast.outcomes[name, LIKELY], bill.under(name)
        figures = [f"~{rounded(tokens)}", "", "", ""]
        if name != BASELINE:
            figures[1:] = *map(rounded, _range(bill, name)), percent(share(bill, name).value)
        label = "no plugin" if name == BASELINE else name
        chart.add(tokens, label, *figures, outcome.folds, outcome.summaries)
    return chart


def _beside_the_table(bill: Bill) -> Iterator[str]:
    if without := bill.forecast.in_agents[BASELINE]:
        shares = (f"{name} {1 - bill.forecast.in_agents[name] / without:.1%}" for name in PROFILES)
        yield f"Avoided in subagents (~{rounded(without)}): {', '.join(shares)}."
    conditional, parts = _conditional(bill), []
    if conditional["if_thinking_halved"]:
        more = percent(share(bill, forecast.HALF_THINKING, forecast.SAME_THINKING).value)
        parts.append(f"if its low effort halves the thinking, it avoids {more} more")
    if tokens := conditional["on_a_cheaper_model"]:
        parts.append(f"it moves ~{rounded(tokens)} of Explore's tokens to a cheaper model")
    if parts:
        yield f"Not in lean's figure: {'; and '.join(parts)}."


def _conditional(bill: Bill) -> dict[str, int]:
    """What a replay cannot tell, since it holds the model's behaviour and its prices fixed."""
    halved = bill.forecast.avoided(forecast.HALF_THINKING, against=forecast.SAME_THINKING)
    return {
        "if_thinking_halved": round(halved),
        "on_a_cheaper_model": round(bill.forecast.outcomes[forecast.EXPLORING, LIKELY].effective),
    }


def _lifetime_shares(bill: Bill) -> dict[str, dict[str, float]]:
    """By lifetime and prices, the share avoided in the sessions that have an hour by default."""

    def under(lifetime: str, prices: str) -> float:
        without = forecast.HOUR_BASELINE + prices
        avoided = bill.forecast.weighted(lifetime + prices, against=without)
        return round(avoided / (bill.forecast.outcomes[without, LIKELY].weighted or 1), 4)

    return {
        name: {"list_prices": under(name, ""), "cheap_reads": under(name, forecast.CHEAP)}
        for name in (forecast.HOUR, forecast.FIVE_MINUTES)
        if bill.forecast.counts[forecast.HOUR]
    }


def _add_lifetimes(shown: ReportDocument, bill: Bill) -> None:
    if not (shares := _lifetime_shares(bill)):
        return
    is_short = settings.get(Cache).lifetime == forecast.FIVE_MINUTES
    pinging = "with pings" if mechanisms.in_force("keep_warm") else "with no pings"
    labels = "1 hour, Claude Code's own", f"5 minutes, {pinging}"
    table = DataTable(
        [f"Cache, and what {profile.in_force()} avoids", "List prices", "Cheap reads"]
    )
    for label, own, is_set in zip(labels, shares.values(), (not is_short, is_short), strict=True):
        table.add(label + " (in force)" * is_set, *map(percent, own.values()))
    shown.add(table)
    sessions = plural(bill.forecast.counts[forecast.HOUR], "session")
    shown.say(
        f"Those shares are of the main agent's cost with no plugin, in {sessions}. "
        "How a subscription weighs tokens is not published: cheap reads count a read as "
        f"{CHEAP_READ_WEIGHT}, and all writes alike."
    )
    other, value = ("an hour", "host") if is_short else ("5 minutes", forecast.FIVE_MINUTES)
    shown.add(Command(f"For {other}:", f"te config set cache.lifetime {value}"))


def odd_rows(rows: Counter[str]) -> Iterator[str]:
    names = {TORN: "torn", HUGE: "too long to read"}
    kinds = [
        f"{n:,} {names.get(kind) or f'of the unknown type {kind}'}"
        for kind, n in rows.most_common()
    ]
    if kinds:
        more = f", and {len(kinds) - _ODD_KINDS_SHOWN} more kinds" * (len(kinds) > _ODD_KINDS_SHOWN)
        yield f"Transcript rows that were passed over: {', '.join(kinds[:_ODD_KINDS_SHOWN])}{more}."


def share(bill: Bill, name: str, against: str = BASELINE) -> Rate:
    """What a policy avoids, of the cost with no plugin. Every report gives this one figure."""
    part = bill.forecast.weighted(name, against) / (bill.weighted_baseline or 1)
    whole = bill.under(BASELINE)
    return Rate(part * whole, whole, bill.forecast.counts["requests"])


def _range(bill: Bill, name: str) -> tuple[float, float]:
    scenarios = {scenario for _, scenario in bill.forecast.outcomes} or {LIKELY}
    avoided = [bill.forecast.avoided(name, scenario) for scenario in scenarios]
    return bill.under(BASELINE) - max(avoided), bill.under(BASELINE) - min(avoided)


def _json(bill: Bill, usage: UsageReport, complete: bool) -> dict[str, Any]:
    def compactions(name: str) -> dict[str, int]:
        outcome = bill.forecast.outcomes[name, LIKELY]
        return {
            "compactions": outcome.compactions,
            "folds": outcome.folds,
            "summaries": outcome.summaries,
            "mid_turn_compactions": outcome.mid_turn,
        }

    in_agents = bill.forecast.in_agents
    return {
        "version": VERSION,
        **usage.period.to_json(),
        "estimate": True,
        "partial": not complete,
        "answer": answer(bill),
        "recommended": recommended(bill) or TOO_FEW,
        "current": profile.in_force(),
        "sessions": bill.forecast.counts["sessions"],
        "requests": bill.forecast.counts["requests"],
        "billed": bill.total,
        **usage_data.bounds(usage.total),
        **weights.to_json(usage.weights, usage.total.by_model),
        "model_weights": weights.model_weights(usage.total.by_tariff),
        "replayed": round(bill.replayed),
        "baseline": round(bill.under(BASELINE)),
        **{f"baseline_{key}": count for key, count in compactions(BASELINE).items()},
        "profiles": {
            name: {
                "effective": round(bill.under(name)),
                "range": [round(tokens) for tokens in _range(bill, name)],
                "avoided": round(bill.forecast.avoided(name)),
                "avoided_share": share(bill, name).to_json(),
                **compactions(name),
                "pings": bill.forecast.outcomes[name, LIKELY].pings,
                "avoided_in_subagents": round(in_agents[BASELINE] - in_agents[name]),
                "gives_up": each.gives_up,
            }
            for name, each in PROFILES.items()
        },
        "windows": windows_json(bill.windows),
        "baseline_subagents": round(in_agents[BASELINE]),
        "beyond_lean": _conditional(bill),
        "lifetimes": _lifetime_shares(bill),
        "own_compactions": bill.inputs.own_compactions,
        "assumptions": {name: each._asdict() for name, each in bill.inputs.scenarios.items()},
        "odd_rows": dict(bill.odd_rows.most_common()),
    }


def _notes(bill: Bill, usage: UsageReport, complete: bool, *, whole: bool) -> Iterator[str]:
    if not complete:
        yield "PARTIAL: there was no time to read every transcript. Run it in a terminal."
    yield (
        f"This is a replay's estimate, not a saving (n={bill.forecast.counts['requests']:,} "
        f"requests, {usage.period}). It holds the model's behaviour fixed and does not measure "
        "quality: te ab does."
    )
    yield (
        '"No plugin" is your present Claude Code, and Avoided is a share of its cost. The real '
        f"bill was {usage_text.effective(usage.total)} effective tokens."
    )
    if note := window_note(bill.windows):
        yield note
    if chosen_by := ", ".join(sorted(bill.windows_chosen_by)):
        yield f"Your own {chosen_by} decides when to compact, so no profile compacts earlier there."
    for each in (*mechanisms.GOVERNOR, mechanisms.named("compression")):
        if each.name != "lifetime" and (off := mechanisms.why_off(each.name, LEAN.name)):
            yield f"{each.title} counts in no profile, because {off.because}."
    yield f"Effective tokens = {usage.formula}."
    if usage.total.mixes_weights:
        yield usage.total.legend
    if not whole:
        yield from usage.coverage.warnings()
        yield "te tune --all shows what the replay assumes and leaves out."
        return
    yield from _assumptions(bill)
    yield from odd_rows(bill.odd_rows)
    for warning in usage_text.warnings(usage):
        yield warning.replace("--all-sessions", "te usage --all-sessions")


def _assumptions(bill: Bill) -> Iterator[str]:
    assumed = bill.inputs.scenarios[LIKELY]
    yield (
        "The replay is net of digests, summaries, cache rewrites, rereading, pings and injected "
        f"text. With nothing changed, it gives {bill.replayed:,.0f}."
    )

    def figure(name: str) -> str:
        return f"{getattr(assumed, name):,}{' (measured)' * (name in bill.inputs.measured)}"

    yield (
        f"Beside the prefix and your own words, a fold leaves {figure('digest')} tokens and a "
        f"summary {figure('restart')}. A summary takes {figure('summary')} of output. After "
        f"either, {figure('reread')} are recalled or read again, in {assumed.requests} requests. "
        "What is not measured on your own compactions is assumed. Least and Most vary the "
        "rereading, the digest, and what filters avoid."
    )
    if bill.assumed_offers:
        yield (
            f"The tools of {plural(bill.assumed_offers, 'session')} are not recorded, and are "
            "taken to be those of the present Claude Code, as are skills that are not listed."
        )
