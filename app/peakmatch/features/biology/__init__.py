"""RE-VAE's biology: latent dimensions, their genes, enrichment, and the heat map."""
