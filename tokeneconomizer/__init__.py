"""Lowers what a solved task costs in tokens, and shows whether it did."""

__version__ = "0.1.0"
