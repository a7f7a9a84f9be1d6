"""Example job files. A package, so that they travel in the wheel and in a scrapyd egg."""
