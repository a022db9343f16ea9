"""What a list of regions is enriched in, and which experiments cover a locus."""
