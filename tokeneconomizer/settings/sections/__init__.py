"""One module for each table of the settings file."""
