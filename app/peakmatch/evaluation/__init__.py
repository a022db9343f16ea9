"""Cross-validation of the whole training pipeline, beside the papers' methods."""
