"""`te recall`."""

import os

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.claude.transcript import find
from tokeneconomizer.governor import recall
from tokeneconomizer.ledger import append


@click.command("recall")
@click.argument("words", nargs=-1)
@click.option("--id", "wanted", default="", metavar="ID", help="Show this call, reply or paste.")
@click.option("--session", metavar="ID", help="A session's id, or the start of one.")
@click.option("--page", type=click.IntRange(min=1), default=1, help="Which page to show.")
def recall_command(words: tuple[str, ...], wanted: str, session: str | None, page: int) -> None:
    """Find what was folded or summarised out of a conversation.

    It searches tool calls, their results and all that was said, as Claude's own recall does. The
    default session is the one that you are in, else this folder's latest, else the latest.

    \b
    Examples:
      te recall connection refused
      te recall --id 4f9a1c --page 2
    """
    query = " ".join(words).strip()
    if not (query or wanted):
        raise click.UsageError("Give WORDS to search for, or --id.")
    transcript = _transcript(session)
    name = find.owner(transcript)[1]
    if session is None:
        click.echo(f"Session {name[:8]}. Choose another with --session.", err=True)
    found = recall.find(transcript, wanted, query, page)
    click.echo(found.text)
    used = recall.usage(found, wanted)
    append.write([append.new_record("recall", session=name, by="person", **used)])


def _transcript(wanted: str | None) -> str:
    newest_first = sorted(find.everywhere(), key=lambda found: -found[2])
    owners = [(*find.owner(path), path) for path, _, _ in newest_first]
    sessions = {session: path for _, session, agent, path in reversed(owners) if not agent}
    if wanted is None:
        here = find.folder_name(os.getcwd())
        own = [(folder != here, path) for folder, _, agent, path in owners if not agent]
        if not own:
            raise UserError("there is no transcript of Claude Code's on this machine yet")
        running = sessions.get(os.environ.get("CLAUDE_CODE_SESSION_ID", ""))
        return running or min(own, key=lambda each: each[0])[1]
    return sessions[find.by_start(wanted, reversed(sessions), "transcript")]
