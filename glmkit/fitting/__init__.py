"""The record of a fit, and what makes one: fitting, selecting and predicting."""
