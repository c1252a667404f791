"""One run, shared by the processes that work on it."""
