"""Find and decode the pictures and clips that a model made for its samples."""
