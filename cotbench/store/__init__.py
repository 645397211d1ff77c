"""Completions on disk."""
