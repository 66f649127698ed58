"""Tasks made from the commits of a repository."""
