"""Whole books: the cast, its network, and the files that hold them."""
