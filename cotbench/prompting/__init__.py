"""Exemplars and frames: an item to a request."""
