"""Installing the plugin, checking it, and showing it off."""
