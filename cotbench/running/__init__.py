"""Asking and judging, put together."""
