"""Lowers what a solved task costs in tokens, and shows whether it did."""

__version__ = "0.2.0"
