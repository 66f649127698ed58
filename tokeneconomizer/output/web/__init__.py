"""Web pages as Markdown of their main content. `source` is light; the rest loads for HTML only."""
