"""The first part of `te demo`: what the governor makes of the sample sessions."""

from tokeneconomizer.base.text import plural
from tokeneconomizer.cost.replay import LIKELY
from tokeneconomizer.lab.demo import sample
from tokeneconomizer.lab.session import script
from tokeneconomizer.ledger import tokens, weights
from tokeneconomizer.report.document import Paragraph, ReportDocument, Title
from tokeneconomizer.report.levels import Levels
from tokeneconomizer.report.table import DataTable
from tokeneconomizer.settings.sections import Weights

_LONG, _SHORT = "400k", "short"


def document() -> ReportDocument:
    samples = {name: sample.replayed(each) for name, each in script.SCENARIOS.items()}
    shown, drawn = ReportDocument(), samples[_LONG]
    answer = _answer(drawn, samples[_SHORT])
    shown.add(Title("The governor: a replay of a sample session"), Paragraph(answer))
    top = max(drawn.without.contexts)
    for title, arm in (("Without the plugin", drawn.without), ("With it", drawn.with_plugin)):
        ends, marks = ("request 1", f"{len(arm.contexts):,}"), {"compaction": arm.compactions}
        shown.add(Levels(f"{title}: the context in tokens", arm.contexts, ends, marks, top))
    table = DataTable(
        ["Sample session", "Requests", "No plugin", "Plugin", "Avoided", "Least", "Most"]
    )
    for each in sorted(samples.values(), key=lambda each: -each.without.effective):
        shares = each.shares[LIKELY], min(each.shares.values()), max(each.shares.values())
        costs = _figure(each.without), _figure(each.with_plugin)
        table.add(each.label, len(each.without.contexts), *costs, *(f"{n:.0%}" for n in shares))
    shown.add(table)
    formula = tokens.formula(weights.for_model(Weights(), script.MODEL))
    shown.notes(
        [
            "This is a replay, not a saving: it holds the model's behaviour fixed, and does not "
            "measure quality. It is net of summaries, cache rewrites and rereading.",
            f"The samples are made up, with the sizes of {script.SIZES['sessions']:,} public "
            "sessions, most of which are short. te tune replays your own.",
            f"The profile is {sample.PROFILE}, and the model {script.MODEL}. "
            f"Effective tokens = {formula}.",
        ]
    )
    return shown


def _answer(long: sample.SampleSession, short: sample.SampleSession) -> str:
    return (
        f"A long session of {plural(len(long.without.contexts), 'request')} costs "
        f"{_figure(long.without)} effective tokens without the plugin, and "
        f"{_figure(long.with_plugin)} with it: {_change(long)}. A short one costs "
        f"{_change(short)}. Every request sends the whole context again, so the governor defers "
        "rarely used tools and compacts earlier."
    )


def _change(each: sample.SampleSession) -> str:
    share = each.shares[LIKELY]
    return f"{abs(share):.0%} {'less' if share > 0 else 'more'}"


def _figure(arm: sample.SampleArm) -> str:
    return f"~{round(arm.effective, -3):,.0f}"
