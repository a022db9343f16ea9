"""Public projects' own metadata tables, turned into sample sheets of URLs."""
