import click

from tokeneconomizer import settings
from tokeneconomizer.base import paths
from tokeneconomizer.base.text import printable
from tokeneconomizer.cli.options import json_option
from tokeneconomizer.cli.output import echo_json
from tokeneconomizer.report.table import DataTable, paragraph
from tokeneconomizer.settings import editing


@click.group("config", invoke_without_command=True)
@json_option
@click.pass_context
def config_command(context: click.Context, as_json: bool) -> None:
    """Show and change the settings."""
    if context.invoked_subcommand is None:
        context.invoke(show, as_json=as_json)


@config_command.command()
@json_option
def show(as_json: bool) -> None:
    """List every setting with its value (the default command)."""
    chosen = settings.chosen()
    if as_json:
        values: dict[str, dict[str, object]] = {}
        for setting in editing.all_settings():
            values.setdefault(setting.section, {})[setting.key] = setting.value(chosen)
        echo_json(values)
        return
    table = DataTable(["Setting", "Value", "Default, if changed"])
    for setting in editing.all_settings():
        value, default = setting.value_text(chosen), setting.default_text
        table.add(setting.name, value, default if value != default else "")
    click.echo(f"{table.text()}\n\nFile: {printable(paths.settings_file())}")
    click.echo("Explain one: te config get NAME --explain   Change: te config set NAME VALUE")


@config_command.command()
@click.argument("name")
@click.option("--explain", is_flag=True, help="Also say what the setting does.")
def get(name: str, explain: bool) -> None:
    """Print one setting's value."""
    setting = editing.find(name)
    value = setting.value(settings.chosen())
    click.echo(printable(value if isinstance(value, str) else editing.as_toml(value)))
    if setting.value_text(settings.chosen()) == setting.if_unset != "":
        click.echo(f"That is the last resort: unless set, it goes {setting.if_unset}.", err=True)
    if explain:
        click.echo(paragraph(setting.description))


@config_command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("value")
def set_(name: str, value: str) -> None:
    """Change one setting, such as: te config set routing.mode hard"""
    setting = editing.find(name)
    editing.set_value(setting, value)
    click.echo(printable(f"{setting.name} = {editing.as_toml(setting.value(settings.chosen()))}"))


@config_command.command()
@click.argument("name")
def unset(name: str) -> None:
    """Return one setting to its default."""
    setting = editing.find(name)
    editing.unset(setting)
    click.echo(f"{setting.name} = {setting.default_text} (the default)")


@config_command.command()
def path() -> None:
    """Print the settings file's path."""
    click.echo(paths.settings_file())
