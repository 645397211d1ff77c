"""Tasks from the user's own files and Hugging Face datasets."""
