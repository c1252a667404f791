"""Generate the outputs that are missing, and record what made them."""
