"""Models behind an API, through litellm."""
