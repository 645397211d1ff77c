"""The half of a run that needs no model: a transcript to a result, and two results to a gate."""
