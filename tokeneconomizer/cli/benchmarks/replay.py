from pathlib import Path

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural, printable
from tokeneconomizer.cli.output import json_option, progress, show
from tokeneconomizer.cli.period import period_options
from tokeneconomizer.lab import kinds, prompts
from tokeneconomizer.lab.kinds.replay import document
from tokeneconomizer.lab.replay import KIND, PromptReplay
from tokeneconomizer.lab.run import new_folder
from tokeneconomizer.report import periods


@click.command("replay")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--transcripts", is_flag=True, help="Replay your own past prompts, not a FILE.")
@period_options
@click.option("--model", metavar="NAME", help="One model, or auto. Default: routing.models.")
@click.option("--gate-only", is_flag=True, help="Stop at the decision, and call no model.")
@click.option("--twice", is_flag=True, help="Make every call twice, for the noise floor.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the last N prompts.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Where to keep the run; an unfinished one there is resumed. Default: under TE_HOME.",
)
@json_option
def command(
    file: Path | None,
    transcripts: bool,
    since: str | None,
    until: str | None,
    tz: str | None,
    model: str | None,
    gate_only: bool,
    twice: bool,
    limit: int | None,
    out: Path | None,
    as_json: bool,
) -> None:
    """Send prompts through the gate and the local models, as the mode hard would.

    FILE has one prompt on each line: plain text, or JSON with "prompt" and perhaps "id", "label"
    and "answer_has". Every draft is kept in the run's folder, and the ledger is not touched.
    """
    if bool(file) == transcripts:
        raise UserError("name a FILE of prompts, or pass --transcripts for your own")
    if file and (since or until):
        raise UserError("--since and --until choose among transcripts; a FILE has no dates")
    if file:
        cases = prompts.from_file(file)
    else:
        period = periods.parse(since, until, tz)
        cases, injected = prompts.from_transcripts(period.since, period.until)
        if not cases:
            raise UserError(f"the transcripts hold no prompts for {period}; name a FILE instead")
        click.echo(f"Left out as injected text: {plural(injected, 'row')}.", err=True)
    replay = PromptReplay(model, gate_only=gate_only)
    run = replay.start(out or new_folder(KIND), cases[-limit if limit else 0 :], 1 + twice)
    try:
        with progress("Replaying", len(run.pending())) as advance:
            replay.execute(run, advance)
    except KeyboardInterrupt:
        resume = f"run the same command with --out {printable(str(run.folder))}"
        raise UserError(f"stopped with {run.progress()}; to resume, {resume}") from None
    show(document(kinds.scored(run)), as_json)
