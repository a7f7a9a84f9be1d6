"""The handlers, one page a file."""
