"""The commands of `te bench` that keep a run on disk, or read one."""

from pathlib import Path

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural, printable
from tokeneconomizer.cli.options import FOLDER, PATH, json_option, period_options
from tokeneconomizer.cli.output import progress, show
from tokeneconomizer.lab import compare, processes, prompts, scoring
from tokeneconomizer.lab.ab import evidence
from tokeneconomizer.lab.fetch import benchmark as fetch
from tokeneconomizer.lab.replay import KIND, PromptReplay
from tokeneconomizer.lab.run import StoredRun, new_folder
from tokeneconomizer.lab.runformat import CAUSES
from tokeneconomizer.lab.session import benchmark as session
from tokeneconomizer.lab.session.pauses import PLANS
from tokeneconomizer.lab.session.script import SCENARIOS, UNFLATTERING
from tokeneconomizer.report.periods import Period
from tokeneconomizer.settings.profile import NAMES
from tokeneconomizer.settings.sections import Context

_OUT_HELP = "The folder to keep the run in. An unfinished run there is resumed."


@click.command("replay")
@click.argument("file", required=False, type=PATH)
@click.option("--transcripts", is_flag=True, help="Replay your own past prompts, not a FILE.")
@period_options
@click.option("--model", metavar="NAME", help="One model, or auto. Default: routing.models.")
@click.option("--gate-only", is_flag=True, help="Stop at the decision, and call no model.")
@click.option("--twice", is_flag=True, help="Make every call twice, for the noise floor.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Only the last N prompts.")
@click.option(
    "--out",
    type=PATH,
    metavar="FOLDER",
    help="Where to keep the run; an unfinished one there is resumed. Default: under TE_HOME.",
)
@json_option
def replay_command(
    file: Path | None,
    transcripts: bool,
    period: Period,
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
    if file and (period.first or period.last):
        raise UserError("--since and --until choose among transcripts; a FILE has no dates")
    if file:
        cases = prompts.from_file(file)
    else:
        cases, injected = prompts.from_transcripts(period.since, period.until)
        if not cases:
            raise UserError(f"the transcripts hold no prompts for {period}; name a FILE instead")
        click.echo(f"Left out as injected text: {plural(injected, 'row')}.", err=True)
    replay = PromptReplay(model, gate_only=gate_only)
    run = replay.start(out or new_folder(KIND), cases[-limit if limit else 0 :], 1 + twice)
    try:
        with progress("Replaying", len(run.pending())) as advance:
            run.execute(replay.perform, advance)
    except KeyboardInterrupt:
        resume = f"run the same command with --out {printable(str(run.folder))}"
        raise UserError(f"stopped with {run.progress()}; to resume, {resume}") from None
    show(scoring.latest_or_new(run).document(), as_json)


@click.command("fetch")
@click.argument("tasks", required=False, type=PATH)
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME=TEMPLATE",
    help="A shell command that prints the response for {url}, and may save files in {dir}; or "
    "curl or filter, the two built in and the default. Repeat it for each method.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0.01, 3_600),
    metavar="SECONDS",
    help="For a task that sets none.  [default: 30]",
)
@click.option("--out", type=PATH, metavar="RUN", help=_OUT_HELP)
@click.option(
    "--repair",
    type=PATH,
    metavar="RUN",
    help="Make again the calls of this run that --cause touches, and score all anew.",
)
@click.option(
    "--cause",
    type=click.Choice(CAUSES, case_sensitive=False),
    help="Why a repair is needed. Without one, the result is cumulative and diagnostic.",
)
@click.option("--task", "chosen", multiple=True, metavar="ID", help="A task that a repair touches.")
@json_option
def fetch_command(
    tasks: Path | None,
    methods: tuple[str, ...],
    timeout: float | None,
    out: Path | None,
    repair: Path | None,
    cause: str | None,
    chosen: tuple[str, ...],
    as_json: bool,
) -> None:
    """Score ways of fetching pages by the tasks that they pass.

    TASKS is a TOML file, described in docs/dev/benchmarks.md. Without it, a small shipped set is
    served on loopback.

    \b
    Examples:
      te bench fetch
      te bench fetch tasks.toml --method filter --method 'wget=wget -qO- {url}'
      te bench fetch --repair RUN --cause infrastructure --task pricing
    """
    processes.require_posix("this benchmark")
    if repair and out:
        raise UserError("a repair stays in its run's folder; leave --out out")
    if repair:
        run = StoredRun(repair)
        planned = fetch.repair(run, tasks, methods, timeout, cause, chosen)
    elif cause or chosen:
        raise UserError("--cause and --task belong to a repair; add --repair RUN")
    else:
        planned = fetch.new(tasks, methods, timeout)
        run = planned.start(out or new_folder(fetch.KIND))
    with progress("Fetching", len(run.pending())) as advance:
        planned.execute(run, advance)
    show(scoring.latest_or_new(run).document(), as_json)


@click.command("session")
@click.option(
    "--profile",
    type=click.Choice(NAMES, case_sensitive=False),
    default=Context.profile,
    show_default=True,
    help="The plugin arm's profile. Your own settings are not used.",
)
@click.option(
    "--scenario",
    "scenarios",
    type=click.Choice([*SCENARIOS, *UNFLATTERING], case_sensitive=False),
    multiple=True,
    help="Sessions that grow to 400k or 230k tokens, that stay under 100k, one turn that grows "
    "to 260k, or six questions on 150k of manuals. Repeat it for several.  [default: all]",
)
@click.option(
    "--seed",
    "seeds",
    type=click.IntRange(0, 2**32),
    multiple=True,
    default=[0],
    show_default=True,
    metavar="N",
    help="Draws one session of each scenario. Repeat it for more sessions.",
)
@click.option(
    "--pauses",
    "paid_by",
    type=click.Choice(list(PLANS), case_sensitive=False),
    help="Pause as real sessions do, by a scripted clock. The cache expires after five minutes "
    "(api-key) or an hour (subscription). By default it never does.",
)
@click.option("--out", type=FOLDER, metavar="RUN", help=_OUT_HELP)
@click.option(
    "--unpack",
    type=FOLDER,
    metavar="FOLDER",
    help="Also lay out each arm's transcripts and ledger in FOLDER/SESSION/ARM, with profile/ as "
    "its CLAUDE_CONFIG_DIR and home/ as its TE_HOME.",
)
@json_option
def session_command(
    profile: str,
    scenarios: tuple[str, ...],
    seeds: tuple[int, ...],
    paid_by: str | None,
    out: Path | None,
    unpack: Path | None,
    as_json: bool,
) -> None:
    """Bill whole sessions with and without the plugin, against a scripted model.

    Claude Code and its tools are real. The model is a script on loopback, so this needs no account
    and costs nothing, and its result is no saving. It takes a few minutes for each seed.

    \b
    Examples:
      te bench session
      te bench session --pauses api-key
      te bench session --profile lean --scenario 230k --seed 1 --seed 2
    """
    processes.require_posix("this benchmark")
    offered = SCENARIOS | UNFLATTERING
    chosen = {name: each for name, each in offered.items() if name in scenarios or not scenarios}
    run = session.start(out or new_folder(session.KIND), chosen, seeds, profile, paid_by)
    with progress("Playing", session.steps_left(run)) as advance:
        session.execute(run, advance)
    if unpack:
        for slot, call in run.counted().items():
            evidence.write_back(run.outputs(call), unpack / slot.case / slot.variant)
    show(scoring.latest_or_new(run).document(), as_json)


@click.command("rescore")
@click.argument("folder", metavar="RUN", type=PATH)
@click.option("--corpus", type=PATH, help="Score against this corrected copy of the run's corpus.")
@json_option
def rescore_command(folder: Path, corpus: Path | None, as_json: bool) -> None:
    """Score a kept run again, with no model or network.

    The calls and the earlier scores stay as they are.
    """
    run = StoredRun(folder)
    kind, cases = scoring.kind_of(run), None
    if corpus:
        if not kind.read_corpus:
            raise UserError(f"a {run.manifest.kind} run takes no --corpus; leave it out")
        cases = kind.read_corpus(corpus)
    show(scoring.rescore(run, cases).document(), as_json)


@click.command("compare")
@click.argument("first", type=PATH)
@click.argument("second", type=PATH)
@click.option(
    "--noise",
    type=PATH,
    metavar="RUN",
    help="A repeat of FIRST with nothing changed, which gives the noise floor.",
)
@json_option
def compare_command(first: Path, second: Path, noise: Path | None, as_json: bool) -> None:
    """Compare two runs of one benchmark, case by case.

    Two runs of one configuration give the noise floor. Runs whose scorer or corpus differs are
    rescored first; where both differ, they are refused.
    """
    runs = (StoredRun(folder) for folder in (first, second, noise) if folder)
    show(compare.document(*runs), as_json)


COMMANDS = [replay_command, fetch_command, session_command, rescore_command, compare_command]
