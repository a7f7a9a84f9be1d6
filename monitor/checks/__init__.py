"""The steps of one check after its reply has arrived, and what a run of checks adds up to. No Scrapy here."""
