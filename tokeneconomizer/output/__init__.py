"""Deciding what the model gets in place of a shell command's output. Start at gate.py."""
