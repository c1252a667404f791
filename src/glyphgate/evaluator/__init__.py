"""The door for Python programs, such as training loops."""
