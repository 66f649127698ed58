"""The append-only JSONL ledger: the only truth."""
