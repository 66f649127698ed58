"""The longer commands of `te ab`."""
