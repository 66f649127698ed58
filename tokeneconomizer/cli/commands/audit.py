"""The commands that explain where the tokens went: `te audit`, `report`, `session` and `tune`."""

import os

import click
from click.core import ParameterSource

from tokeneconomizer import settings
from tokeneconomizer.base import files, paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import printable
from tokeneconomizer.cli import reading
from tokeneconomizer.cli.options import (
    all_option,
    count_option,
    json_option,
    prices_option,
    project_option,
    report_options,
    top_option,
)
from tokeneconomizer.cli.output import show
from tokeneconomizer.cli.reading import progress_bar, with_current_ledger
from tokeneconomizer.cost.bill import Bill
from tokeneconomizer.cost.history import History
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.ingest import Coverage
from tokeneconomizer.report import periods, prices, projects, tuning
from tokeneconomizer.report.audit import text
from tokeneconomizer.report.audit.result import Audit
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.report.periods import Period
from tokeneconomizer.report.usage import UsageReport
from tokeneconomizer.settings import profile
from tokeneconomizer.settings.sections import Context


@click.command("audit")
@report_options
@all_option("each part's lines, and every note. --top does so too")
@top_option
@json_option
def audit_command(period: Period, whole: bool, top: int, as_json: bool) -> None:
    """Rank where your effective tokens went, and what to do about each.

    The parts and the remainder add up to the effective tokens of `te usage` for the same period.

    \b
    Examples:
      te audit --since 7d
      te audit --project . --all
    """
    deadline = reading.deadline()
    whole |= click.get_current_context().get_parameter_source("top") != ParameterSource.DEFAULT

    def work(ledger: Index, coverage: Coverage) -> ReportDocument:
        audit = Audit(ledger, coverage, period, top, deadline, progress_bar)
        if as_json:
            return ReportDocument(text.to_json(audit))
        audit.usage.describe(ledger, top)
        return text.document(audit, whole=whole)

    show(with_current_ledger(work, period.since, lambda _: period.has_all_since), as_json)


@click.command("report")
@report_options
@top_option
@prices_option
@click.option(
    "--out",
    "-o",
    metavar="FILE",
    help="Where to write the page, or - for standard output. Default: report.html in te's folder.",
)
def report_command(period: Period, top: int, price_file: str | None, out: str | None) -> None:
    """Write one HTML page with charts, and print its path.

    It has the audit, the receipt, the profiles' forecast, your limits over time and the costliest
    sessions. It loads nothing from the network. It names your projects, branches and files, but
    holds no home folder, title, prompt, command argument or output.

    \b
    Example:
      te report --since 30d --out tokens.html
    """
    from tokeneconomizer.report.audit import page  # the other commands are spared it

    deadline = reading.deadline()
    path = None if out == "-" else _page_path(out)
    price_list = prices.load(price_file)

    def work(ledger: Index, coverage: Coverage) -> tuple[bytes, bool]:
        audit = Audit(ledger, coverage, period, top, deadline, progress_bar, with_range=True)
        return page.render(ledger, audit, price_list, deadline).encode(), audit.partial

    content, partial = with_current_ledger(work, period.since, lambda _: period.has_all_since)
    if path is None:
        click.echo(content, nl=False)
    else:
        try:
            files.write_atomic(path, content)
        except OSError as error:
            raise UserError(f"cannot write {path}: {error.strerror}. Try another --out") from None
        click.echo(printable(path))
    if partial:
        click.echo("The page is PARTIAL. For all of it, run te report in a terminal.", err=True)


def _page_path(out: str | None) -> str:
    path = os.path.abspath(os.path.expanduser(out or os.path.join(paths.home(), "report.html")))
    names_folder = bool(out and out.endswith(("/", os.sep)))
    if names_folder or (os.path.exists(path) and not os.path.isfile(path)):
        raise UserError(f"{path} is not a file. Name one, as in --out report.html")
    return path


@click.command("session")
@click.argument("wanted", metavar="[ID]", required=False)
@project_option
@count_option("--top", 10, "How many prompts, items and subagents to list.")
@all_option("every prompt, part and subagent, and also small items")
@click.option("--tz", metavar="ZONE", help="The time zone, such as UTC. Default: local.")
@json_option
def session_command(
    wanted: str | None, project: str | None, top: int, whole: bool, tz: str | None, as_json: bool
) -> None:
    """Show what each prompt of a session cost, and how its context grew.

    ID is a session's id, or the start of one. The default is the latest session, and inside
    Claude Code the one that you are in. `te usage --by session` lists them.

    \b
    Examples:
      te session
      te session 3f2a --top 20
    """
    from tokeneconomizer.report.session import result  # these would slow every audit
    from tokeneconomizer.report.session import text as session_text

    period, deadline = periods.parse(tz=tz), reading.deadline()

    def work(ledger: Index, coverage: Coverage) -> ReportDocument:
        among = projects.selection(ledger, period._replace(project=project), all_sessions=True)
        session = result.choose(ledger, among, wanted, os.environ.get("CLAUDE_CODE_SESSION_ID", ""))
        if session is None:
            return session_text.none_yet()
        usage = UsageReport(ledger, period, coverage, "session", session=session)
        report = result.SessionReport(ledger, usage, top, deadline, progress_bar)
        return session_text.document(report, whole=whole)

    show(with_current_ledger(work), as_json)


@click.command("tune")
@report_options
@click.option(
    "--apply",
    type=click.Choice(profile.NAMES, case_sensitive=False),
    help="Write this profile to the plugin's own settings.",
)
@click.option("--undo", is_flag=True, help="Go back to the profile before the last --apply.")
@all_option("what the replay assumes and leaves out")
@json_option
def tune_command(period: Period, apply: str | None, undo: bool, whole: bool, as_json: bool) -> None:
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
        show(_change_profile(apply, overridden), as_json)
        return
    deadline = reading.deadline()

    def work(ledger: Index, coverage: Coverage) -> ReportDocument:
        usage = UsageReport(ledger, period, coverage)
        history = History(ledger, usage.selection, deadline)
        history.refresh(progress_bar)
        bill = Bill(ledger, usage.selection, history, with_range=True)
        complete = history.complete and coverage.complete
        return tuning.document(bill, usage, complete=complete, whole=whole)

    show(with_current_ledger(work, period.since, lambda _: period.has_all_since), as_json)


def _change_profile(name: str | None, overridden: str) -> ReportDocument:
    from tokeneconomizer.settings import applied  # it imports pydantic, which no report needs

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
