"""Generalized linear models and exact stepwise selection."""
