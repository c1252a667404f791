"""From observations to one score for each sample."""
