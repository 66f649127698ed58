import sys

import click

from tokeneconomizer.base import jsonl
from tokeneconomizer.report import statusline

MAX_INPUT_BYTES = 1_000_000


@click.command("statusline")
def command() -> None:
    """Print Claude Code's status line.

    It shows the context's size, the time until the cache expires, today's tokens and today's bytes
    avoided, and reads the session from stdin. In Claude Code's settings.json:

    \b
      "statusLine": {"type": "command", "command": "te statusline"}
    """
    is_piped = sys.stdin is not None and not sys.stdin.isatty()
    sent = sys.stdin.buffer.read(MAX_INPUT_BYTES) if is_piped else b""
    click.echo(statusline.line(jsonl.parse(sent) or {}))
