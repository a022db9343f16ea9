"""Peak files and genomic intervals. Coordinates are 0-based and half-open throughout."""
