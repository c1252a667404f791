"""The built-in protocols. Each module is named after one, and sets `PROTOCOL` to its class."""
