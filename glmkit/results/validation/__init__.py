"""How stable a search is, and how flattered its fit, by repeating it on resamples."""
