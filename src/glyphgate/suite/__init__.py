"""What to run: options, the suite file, and the samples they select."""
