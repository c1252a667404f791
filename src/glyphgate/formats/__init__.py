"""Open stored files, and bring those of earlier releases to today's format."""
