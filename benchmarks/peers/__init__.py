"""Peers that are whole Python programs."""
