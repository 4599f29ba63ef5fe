"""Numerical work. Arrays go in and frozen records come out; nothing here knows a name."""
