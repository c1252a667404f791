"""From a report to a verdict: thresholds, baselines and comparisons."""
