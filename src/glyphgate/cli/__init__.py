"""The command line: a thin shell over the pytest cases."""
