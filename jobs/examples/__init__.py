"""Worked examples in the shapes of well-known sources."""
