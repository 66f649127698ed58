"""One module for each thing that the hooks do. Each has `handle(call)`."""
