"""The one reader of Claude Code's transcripts. No module here imports more than a hook can afford.

`find` locates files, `rows` reads them, `calls` pairs tool calls with results, `latest` tells a
session's last request, and `scan` turns rows into what was billed. To count several files, each
response once, use ledger.ingest.usage_of.
"""
