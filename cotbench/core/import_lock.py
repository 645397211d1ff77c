"""The lock around importing and loading the large libraries."""

import threading

# transformers' lazy imports and its loader both change state that all threads share.
LOADING = threading.RLock()
