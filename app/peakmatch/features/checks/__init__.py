"""Stated labels, checked against what the files are."""
