"""A sample finance site on loopback, and a script that watches it change."""
