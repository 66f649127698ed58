"""`te demo`: the real hooks and the real replay, on made-up input."""
