"""Small pieces that every layer uses. They import nothing that a hook cannot afford."""
