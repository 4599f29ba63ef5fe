"""Splitting and resampling rows, and repeating a search on the resamples."""
