"""`te tune`'s forecast for a trial's control sessions, beside what was measured."""

from collections.abc import Sequence

from tokeneconomizer import settings
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural
from tokeneconomizer.lab.ab import as_history, setups
from tokeneconomizer.lab.ab.results import Pair
from tokeneconomizer.lab.ab.trial import Design
from tokeneconomizer.lab.run import StoredRun
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.report.table import DataTable

_COUNTS = ("compactions", "folds", "summaries")
_REPLAYED_ALONE = (
    *("deferral", "listings", "skill-pointer", "agent-deferral", "stagger", "keep-warm"),
    *("compaction", "thin-numbers"),
)


def add(
    document: ReportDocument, run: StoredRun, pairs: Sequence[Pair], design: Design, *, shares: bool
) -> None:
    """Beside what was measured, the forecast for the control's runs of the compared pairs."""
    document.json["forecast"] = None
    pairs = [pair for pair in pairs if not pair.exclusion]
    setup = setups.of_call(pairs[0].other.call) if pairs else None
    if not (setup and setup.profile) or design.mechanism not in (None, *_REPLAYED_ALONE):
        return
    document.heading("Forecast and measurement")
    chosen: dict[str, dict[str, object]] = {
        "weights": settings.chosen().get("weights", {}),
        "context": {"compact_after": setup.compact_after},
    }
    for (section, key), value in design.arms[1].switches().items() if design.mechanism else ():
        chosen.setdefault(section, {})[key] = value
    try:
        tuned = as_history.report(
            "tune", run, [pair.control.call for pair in pairs], setup.host, chosen
        )
    except UserError as error:
        document.say(f"{error}.")
        return
    base, expected = design.against, tuned["profiles"][setup.profile]
    before = tuned["profiles"][base]["effective"] if base else tuned["baseline"]
    forecast = {
        "control": before,
        "plugin": expected["effective"],
        **{name: expected[name] for name in _COUNTS},
    }
    measured = {
        "control": round(sum(pair.control.last_try for pair in pairs)),
        "plugin": round(sum(pair.other.last_try for pair in pairs)),
        **{name: sum(getattr(pair.other.figures, name) for pair in pairs) for name in _COUNTS},
    }
    headers = ["Effective tokens", "control", "plugin", "Difference", *["Share"] * shares]
    table = DataTable([*headers, "Folds", "Summaries"])
    for name, row in (("Forecast", forecast), ("Measured", measured)):
        control, other = row["control"], row["plugin"]
        share = [f"{other / control - 1:+.1%}" if control else None] * shares
        table.add(
            name, control, other, f"{other - control:+,}", *share, row["folds"], row["summaries"]
        )
    document.add(table)
    document.say(
        f"The forecast is te tune's estimate for {design.mechanism or setup.profile}, from the "
        f"control's {plural(len(pairs), 'session')}. It holds the model's behaviour fixed, and "
        "knows nothing of trims or of mechanisms that you switched off. Earlier tries are in "
        "neither row, and the folds and summaries are the plugin arm's."
    )
    document.json["forecast"] = {
        "estimate": True,
        "profile": setup.profile,
        "sessions": len(pairs),
        **forecast,
        "measured": measured,
    }
