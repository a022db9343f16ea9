"""The atlas as a two-dimensional map."""
