"""Other monitors' files, and lists of URLs, to job files."""
