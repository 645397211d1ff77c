"""Turning numbers into intervals, and intervals into verdicts."""
