"""All that is known about Claude Code: events, replies, limits, transcripts and settings."""
