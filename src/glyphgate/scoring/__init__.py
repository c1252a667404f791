"""The core: from a sample and its pixels to a score."""
