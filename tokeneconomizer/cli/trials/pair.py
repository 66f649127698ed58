import click

from tokeneconomizer.cli import trial_options
from tokeneconomizer.cli.output import show
from tokeneconomizer.lab.ab import pair


@click.command("pair")
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@click.option("--name", help="The row's name in the table.")
@trial_options.output_options
def command(first: str, second: str, name: str | None, markdown: bool, as_json: bool) -> None:
    """Check two existing sessions for a compression regression.

    Both had one prompt, A with the plugin and B without it; where only B shows the plugin, they
    are swapped. Each is a transcript's path, a session's id, or the start of one.
    """
    show(pair.report(first, second, name), as_json, markdown)
