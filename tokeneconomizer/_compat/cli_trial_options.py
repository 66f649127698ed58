from tokeneconomizer.cli.output import show

__all__ = ["show"]
