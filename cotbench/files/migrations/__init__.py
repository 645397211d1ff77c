"""Converting what earlier releases stored, as it is read. The files on disk stay as they are."""
