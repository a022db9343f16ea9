"""Sample sheets: reading them, fetching their files, and making them for public projects."""
