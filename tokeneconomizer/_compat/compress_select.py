from tokeneconomizer.compress.filters import FILTERS, by_command, by_content

__all__ = ["FILTERS", "by_command", "by_content"]
