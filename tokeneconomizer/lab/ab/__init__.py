"""Paired trials: the same task in the real host, with the plugin and without it."""
