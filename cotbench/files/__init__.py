"""The files that users write, and those that a run leaves."""
