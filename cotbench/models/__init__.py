"""Turning requests into completions: the backends, and the owner that shares them."""
