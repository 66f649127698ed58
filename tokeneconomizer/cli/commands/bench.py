import click

from tokeneconomizer.cli import benchmarks
from tokeneconomizer.cli.discovery import PackageGroup


@click.group("bench", cls=PackageGroup, package=benchmarks)
def command() -> None:
    """Measure the plugin itself."""
