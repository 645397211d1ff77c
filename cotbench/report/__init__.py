"""`results.json` to markdown and figures."""
