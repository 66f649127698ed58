"""Lower what a solved task costs in Claude Code, and show whether it did."""

__version__ = "0.1.0"
