"""The regions that drive a prediction or a neighbour."""
