from tokeneconomizer.transcript.counts import NAMES

USAGE_COLUMNS = (
    *("id", "ts", "session", "project", "branch", "agent", "model", "source"),
    *NAMES,
    *("message", "request", "ref", "copied", "reused"),
)
