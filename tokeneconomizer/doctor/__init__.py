"""The doctor and the demo, which run the real hooks."""
