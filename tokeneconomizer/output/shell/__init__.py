"""The one reader of shell command lines. Nothing is expanded or run."""
