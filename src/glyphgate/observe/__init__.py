"""Decode an output once, and show it to the reader and the embedders that a protocol needs."""
