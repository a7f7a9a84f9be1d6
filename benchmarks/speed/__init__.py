"""Pagewarden beside urlwatch and a bare Scrapy download, on loopback. `make bench` runs it; Linux only."""
