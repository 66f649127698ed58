"""A click group whose commands are the modules of a package, imported only when used."""

import ast
import importlib
import pkgutil
from types import ModuleType
from typing import Any

import click


class PackageGroup(click.Group):
    def __init__(self, *args: Any, package: ModuleType, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._package = package

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(self._package.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{self._package.__name__}.{cmd_name}")
        command: click.Command = module.command
        return command

    def summary(self, name: str) -> str:
        """A command's first sentence, from its source: importing every command takes long."""
        source = ast.parse(pkgutil.get_data(self._package.__name__, f"{name}.py") or b"")
        functions = {node.name: node for node in source.body if isinstance(node, ast.FunctionDef)}
        described = click.Command(name, help=ast.get_docstring(functions["command"]))
        return described.get_short_help_str(200)
