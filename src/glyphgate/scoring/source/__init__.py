"""Compare an output's text with that of the source from which it was made."""
