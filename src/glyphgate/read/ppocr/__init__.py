"""The default reader: PP-OCR's two networks, the runtimes that run them, and the search."""
