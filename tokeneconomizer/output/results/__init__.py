"""The one path that replaces a tool result, from the mod, a command hook or the EXIT trap."""
