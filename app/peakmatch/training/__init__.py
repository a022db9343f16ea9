"""From a sample sheet to a bundle. The only package that imports torch or gensim."""
