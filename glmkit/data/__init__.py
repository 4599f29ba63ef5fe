"""A user's frame, whole or in partitions: its columns as arrays, and what merges over them."""
