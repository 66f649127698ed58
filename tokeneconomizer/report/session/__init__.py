"""`te session`: one session's context, its costliest items, its subagents and its receipt."""
