"""Making the outputs that are missing."""
