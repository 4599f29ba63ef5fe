"""What a fit says of its coefficients and its rows, and how far that can be trusted."""
