"""Items: the papers' datasets, generated tasks, and the user's files."""
