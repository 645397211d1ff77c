"""The project's vocabulary, as frozen and typed values. It imports nothing else of ours."""
