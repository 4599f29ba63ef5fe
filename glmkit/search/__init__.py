"""Searches over sets of terms. A term is a number, and a model is a tuple of them."""
