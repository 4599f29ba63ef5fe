"""The formula language: its syntax, its algebra of terms, and the values of its functions."""
