"""Requests to completions: the backends, and the owner that shares them."""
