"""Job files: reading them, validating them, and the typed jobs that result."""
