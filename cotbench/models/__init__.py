"""Requests to completions: the backends, the store, and the owner that shares them."""
