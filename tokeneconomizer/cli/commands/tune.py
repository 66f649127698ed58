import click

from tokeneconomizer import settings
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.cli import reading
from tokeneconomizer.cli.catch_up import with_current_ledger
from tokeneconomizer.cli.output import json_option, show
from tokeneconomizer.cli.period import period_options
from tokeneconomizer.cost.bill import Bill
from tokeneconomizer.cost.history import History
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.ingest import Coverage
from tokeneconomizer.ledger.sums import Selection
from tokeneconomizer.report import periods, tuning
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.report.usage import UsageReport
from tokeneconomizer.settings import applied, profile
from tokeneconomizer.settings.sections import Context, Weights


@click.command("tune")
@period_options
@click.option(
    "--apply",
    type=click.Choice(profile.NAMES, case_sensitive=False),
    help="Write this profile to the plugin's own settings.",
)
@click.option("--undo", is_flag=True, help="Go back to the profile before the last --apply.")
@json_option
def command(
    since: str | None,
    until: str | None,
    tz: str | None,
    apply: str | None,
    undo: bool,
    as_json: bool,
) -> None:
    """Replay your history under each profile, and say which to use.

    The figures are estimates: a replay holds the model's behaviour fixed. Claude Code's own
    settings are never changed.

    \b
    Examples:
      te tune --since 30d
      te tune --apply lean
      te tune --undo
    """
    if apply and undo:
        raise UserError("--apply and --undo exclude each other: choose one")
    overridden = profile.from_environment()
    if apply or undo:
        show(_change(apply, overridden), as_json)
        return
    period, deadline = periods.parse(since, until, tz), reading.deadline()

    def work(ledger: Index, coverage: Coverage) -> ReportDocument:
        chosen, weights = Selection(period.since, period.until), settings.get(Weights)
        history = History(ledger, chosen, deadline)
        history.refresh(reading.progress_bar)
        bill = Bill(ledger, chosen, history, with_range=True)
        usage = UsageReport(ledger, period, coverage, view=None, weights=weights, prices=None)
        return tuning.document(bill, usage, complete=history.complete and coverage.complete)

    show(with_current_ledger(work, period.since), as_json)


def _change(name: str | None, overridden: str) -> ReportDocument:
    if name:
        applied.apply(name)
    changed, now = bool(name) or applied.undo(), settings.get(Context).profile
    shown = ReportDocument({"version": tuning.VERSION, "changed": changed, "profile": now})
    if name:
        shown.say(f"The profile is {now}, from the next session on. To go back: te tune --undo")
    else:
        shown.say(
            f"The profile is {now} again." if changed else f"Nothing to undo. It stays {now}."
        )
    if overridden and overridden != now:
        shown.say(f"TE_PROFILE is {overridden} here, and overrides it until you unset it.")
    return shown
