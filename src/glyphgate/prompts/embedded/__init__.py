"""Find the prompt that a generator stored in a file. There is a module for each program."""
