"""The one reader of Claude Code's transcripts.

`find` locates files and `rows` reads their lines. `reader` turns rows into the typed `steps` of a
conversation, from the start or from the end, and `conversation` adds the fixed prefix. `scan` is
the fast loop for billing alone. To count several files, each response once, use
ledger.ingest.usage_of.
"""
