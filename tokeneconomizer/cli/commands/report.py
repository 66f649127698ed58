import os

import click

from tokeneconomizer.base import files, paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import printable
from tokeneconomizer.cli import reading
from tokeneconomizer.cli.catch_up import with_current_ledger
from tokeneconomizer.cli.output import prices_option
from tokeneconomizer.cli.period import period_options
from tokeneconomizer.cli.reading import top_option
from tokeneconomizer.cost.history import History
from tokeneconomizer.cost.session import SessionCost
from tokeneconomizer.ledger import sums
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.ingest import Coverage
from tokeneconomizer.ledger.sums import Selection
from tokeneconomizer.report import periods, prices
from tokeneconomizer.report.audit import page
from tokeneconomizer.report.audit.result import Audit
from tokeneconomizer.report.usage import UsageReport


@click.command("report")
@period_options
@top_option
@prices_option
@click.option(
    "--out",
    "-o",
    metavar="FILE",
    help="Where to write the page, or - for standard output. Default: report.html in te's folder.",
)
def command(
    since: str | None,
    until: str | None,
    tz: str | None,
    top: int,
    price_file: str | None,
    out: str | None,
) -> None:
    """Write one HTML page with charts, and print its path.

    It has the audit, the receipt, the profiles' forecast, your limits over time and the costliest
    sessions. It loads nothing from the network. It names your projects, branches and files, but
    holds no prompt, command argument or output.

    \b
    Example:
      te report --since 30d --out tokens.html
    """
    period, deadline = periods.parse(since, until, tz), reading.deadline()
    path = None if out == "-" else _checked(out)
    price_list, chosen = prices.load(price_file), Selection(period.since, period.until)

    def work(ledger: Index, coverage: Coverage) -> tuple[bytes, bool]:
        bar = reading.progress_bar
        audit = Audit(
            ledger, coverage, period, top=top, deadline=deadline, progress=bar, with_range=True
        )
        weights = audit.usage.weights
        usage = {
            view: UsageReport(
                ledger,
                period,
                coverage,
                view=view,
                weights=weights,
                prices=price_list,
                with_receipt=view == "day",
            )
            for view in (*page.VIEWS, "session")
        }
        costliest = list(usage["session"].lines)[:top]
        history = History(ledger, chosen, deadline, only=costliest)  # the audit has traced them
        sessions = [SessionCost(ledger, chosen, each, history, weights) for each in costliest]
        content = page.render(audit, usage, sessions, sums.limit_readings(ledger, chosen))
        return content.encode(), audit.partial

    content, partial = with_current_ledger(work, period.since)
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


def _checked(out: str | None) -> str:
    path = os.path.abspath(os.path.expanduser(out or os.path.join(paths.home(), "report.html")))
    names_folder = bool(out and out.endswith(("/", os.sep)))
    if names_folder or (os.path.exists(path) and not os.path.isfile(path)):
        raise UserError(f"{path} is not a file. Name one, as in --out report.html")
    return path
