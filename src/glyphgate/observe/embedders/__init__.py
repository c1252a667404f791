"""Networks that embed frames. Only `models` can be imported without torch."""
