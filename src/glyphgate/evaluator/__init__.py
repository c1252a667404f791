"""The interface for Python programs, such as training loops."""
