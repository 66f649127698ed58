"""One thin module for each `te bench` command. Each has `command`."""
