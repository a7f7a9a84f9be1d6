__import__("setuptools").setup()  # scrapyd-deploy needs this file; pyproject.toml holds the metadata
