"""What readers and embedders share: weights, torch's settings, and a queue for batches."""
