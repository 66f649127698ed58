"""What besides the plugin could explain a difference, as far as the runs show it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from tokeneconomizer.base.text import plural
from tokeneconomizer.lab import stats
from tokeneconomizer.lab.ab.arms import CONTROL
from tokeneconomizer.lab.ab.results import Pair, TrialRun, runs_of
from tokeneconomizer.report.table import first_few

_NAMED = 5
_PAUSE_SECONDS = 300  # a cache entry's shortest life
_WARMTH_SHARE = 0.1


def detect(pairs: Sequence[Pair]) -> list[str]:
    runs, compared = runs_of(pairs), [pair for pair in pairs if not pair.exclusion]
    return [*_order(compared), *_warmth(compared), *_drift(runs), *_incidents(runs)]


def _order(pairs: Sequence[Pair]) -> Iterator[str]:
    led = sum(pair.first == CONTROL for pair in pairs)
    if 2 * led != len(pairs):
        yield f"Order: the control ran first in {led:,} of {plural(len(pairs), 'compared pair')}."
    later = stats.paired(p.difference if p.first == CONTROL else -p.difference for p in pairs)
    if 0 < led < len(pairs) and later.verdict() == stats.SIGNIFICANT:
        yield f"Order: whichever arm ran second used {later.mean:+,.0f} tokens."


def _warmth(pairs: Sequence[Pair]) -> Iterator[str]:
    if not pairs:
        return
    control = fmean(pair.control.figures.first_cache_read or 0 for pair in pairs)
    other = fmean(pair.other.figures.first_cache_read or 0 for pair in pairs)
    if abs(control - other) > _WARMTH_SHARE * max(control, other):
        yield (
            f"Cache warmth: a run's first request read {control:,.0f} tokens from the cache in "
            f"the control and {other:,.0f} in the other arm, on average."
        )
    runs = runs_of(pairs)
    cold = [run.name for run in runs if run.figures.first_cache_read == 0]
    if 0 < len(cold) < len(runs):
        named = first_few(cold, _NAMED)
        yield f"Cache warmth: unlike the others, these began with a cold cache: {named}."
    if paused := sum(_pause(pair) > _PAUSE_SECONDS for pair in pairs):
        yield f"Cache warmth: a long pause fell between the runs of {plural(paused, 'pair')}."


def _pause(pair: Pair) -> float:
    first, second = sorted((pair.control.call, pair.other.call), key=lambda call: call.started)
    return second.started - first.started - first.seconds


def _drift(runs: Sequence[TrialRun]) -> Iterator[str]:
    for what, seen in (
        ("Model", Counter(model for run in runs for model in run.figures.models)),
        ("Host version", Counter(version for run in runs for version in run.figures.versions)),
    ):
        if len(seen) > 1:
            counted = (f"{name} in {plural(n, 'run')}" for name, n in seen.items())
            yield f"{what} drift: {', '.join(counted)}."
    if len({run.call.details.get("profile") for run in runs}) > 1:
        yield "Your settings or route changed between two sittings of the trial."


def _incidents(runs: Sequence[TrialRun]) -> Iterator[str]:
    faults = sorted({name for run in runs for name in run.figures.faults})
    left_out = sorted({c for run in runs if run.figures.turns for c in run.figures.left_out})
    checks: list[tuple[str, Callable[[TrialRun], object]]] = [
        (f"The plugin met faults ({first_few(faults, _NAMED)})", lambda run: run.figures.faults),
        ("Compression stood down for another hook", lambda run: run.figures.stood_down),
        ("A hook of yours rewrote tool calls", lambda run: run.figures.rewritten_calls),
        ("Tool calls were denied; see allowed_tools", lambda run: run.figures.denied_calls),
        (
            f"Expected commands were not run ({first_few(left_out, _NAMED)})",
            lambda run: run.figures.turns and run.figures.left_out,
        ),
        (
            "The grader could not start a command",
            lambda run: run.call.details.get("check_exit_code") in (126, 127),
        ),
    ]
    for finding, applies in checks:
        if names := [run.name for run in runs if applies(run)]:
            yield f"{finding}: {first_few(names, _NAMED)}."
