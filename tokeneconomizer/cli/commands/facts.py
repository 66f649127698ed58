import time

import click

from tokeneconomizer.base import files
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural, printable
from tokeneconomizer.cli.options import json_option
from tokeneconomizer.cli.output import echo_json
from tokeneconomizer.guards import facts
from tokeneconomizer.report.table import DataTable

everywhere_option = click.option(
    "--everywhere", is_flag=True, help="In every repository, not only this one."
)


@click.group("facts", invoke_without_command=True)
@everywhere_option
@json_option
@click.pass_context
def facts_command(context: click.Context, everywhere: bool, as_json: bool) -> None:
    """List and forget which commands work in a repository."""
    if context.invoked_subcommand is None:
        context.invoke(list_, everywhere=everywhere, as_json=as_json)


@facts_command.command("list")
@everywhere_option
@json_option
def list_(everywhere: bool, as_json: bool) -> None:
    """List the facts, and which of them new sessions are told (the default command)."""
    here = facts.repo_key(".")
    repos = {repo: known for repo, known in facts.load().items() if everywhere or repo == here}
    listed = [
        {"repo": repo, **fact, "told": facts.is_safe(fact)}
        for repo in repos
        for fact in repos[repo]
    ]
    if as_json:
        echo_json({"facts": listed})
        return
    blocks = []
    for repo, known in repos.items():
        table = DataTable(["Did not start", "Works", "Learned", "Told"])
        for fact in known:
            day = time.strftime("%Y-%m-%d", time.localtime(fact["learned"]))
            table.add(fact["failed"], fact["works"], day, "yes" if facts.is_safe(fact) else "no")
        blocks.append(f"{printable(repo)}\n\n{table.text()}")
    if not all(fact["told"] for fact in listed):
        blocks.append("Facts from an earlier, looser rule are not told until they are seen again.")
    nothing = "No facts yet." if everywhere else f"No facts for {printable(here)} yet."
    click.echo("\n\n".join(blocks) or nothing)


@facts_command.command()
@click.argument("launcher", nargs=-1)
@everywhere_option
def forget(launcher: tuple[str, ...], everywhere: bool) -> None:
    """Forget the facts that name LAUNCHER, or with none, all of them."""
    name, here = " ".join(launcher), facts.repo_key(".")
    if everywhere and not name:
        files.remove(facts.file())
        click.echo("Forgot every fact.")
        return
    forgotten = 0
    for repo, known in facts.load().items():
        kept = [fact for fact in known if name and name not in (fact["failed"], fact["works"])]
        if (everywhere or repo == here) and kept != known:
            facts.store(repo, kept)
            forgotten += len(known) - len(kept)
    if name and not forgotten:
        raise UserError(f"no fact names {name}; `te facts` lists them")
    click.echo(f"Forgot {plural(forgotten, 'fact')}.")
