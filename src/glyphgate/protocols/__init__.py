"""One module for each protocol, named after it, whose `PROTOCOL` is its class."""
