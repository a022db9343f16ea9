"""What a bundle says about a file: fingerprints, predictions and neighbours."""
