"""Trained models and the bundle that holds them. Inference only: neither torch nor gensim."""
