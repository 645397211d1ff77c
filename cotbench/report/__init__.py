"""Turning `results.json` into markdown pages, figures and the explorer."""
