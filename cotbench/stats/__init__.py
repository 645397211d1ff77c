"""Numbers to intervals to verdicts."""
