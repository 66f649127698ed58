"""Registering the plugin in the host's settings, and taking that back."""
