"""A server generates, and one forced pass over the local weights adds every signal."""
