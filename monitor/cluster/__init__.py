"""What several nodes share, and what very large crawls need."""
