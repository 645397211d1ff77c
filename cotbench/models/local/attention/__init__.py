"""Attention over a paged cache, for a batch that is packed into one sequence."""
