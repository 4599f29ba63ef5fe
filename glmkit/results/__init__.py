"""The record of a fit, and what follows from it."""
