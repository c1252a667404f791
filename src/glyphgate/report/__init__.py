"""From scores to one report."""
