"""One thin module for each `te` command. Each has `command`."""
