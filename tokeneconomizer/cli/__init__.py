"""The `te` command line."""
