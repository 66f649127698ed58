"""The subcommands of `te ab`, one module each."""
