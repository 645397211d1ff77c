"""Turning an item into a request, with its exemplars and wording."""
