"""`te doctor`: checks of the install, the host and recent faults."""
