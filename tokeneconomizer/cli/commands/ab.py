import click

from tokeneconomizer.cli import trials
from tokeneconomizer.cli.discovery import PackageGroup


@click.group("ab", cls=PackageGroup, package=trials)
def command() -> None:
    """Try the same tasks with the plugin and without it."""
