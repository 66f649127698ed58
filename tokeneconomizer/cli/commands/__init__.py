"""The commands of `te`. Each is a thin function, which cli/main.py imports when it is run."""
