"""What is kept: SQL tables (the truth), the original files, and the FAISS indexes that follow SQL."""
