"""What a fit says of its coefficients and its rows."""
