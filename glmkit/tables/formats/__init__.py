"""A renderer for each format, and the decisions that they share."""
