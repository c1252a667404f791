"""From samples to the media that a model made for them."""
