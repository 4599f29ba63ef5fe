"""Multiple imputation of columns held as arrays, and the filling of gaps in new rows."""
