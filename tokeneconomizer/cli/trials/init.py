from pathlib import Path

import click

from tokeneconomizer.base.text import printable
from tokeneconomizer.bench.ab import tasks


@click.command("init")
@click.argument("path", metavar="[TASKS]", type=click.Path(path_type=Path), default="tasks.toml")
def command(path: Path) -> None:
    """Write a starter task file, by default tasks.toml."""
    path = path / "tasks.toml" if path.is_dir() else path
    tasks.write_starter(path)
    shown = printable(str(path))
    click.echo(f"Wrote {shown}. Put your tasks in it, then try: te ab run {shown} --dry-run")
