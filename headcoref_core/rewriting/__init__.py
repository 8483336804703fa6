"""Edits that put names in place, and chunks that stand alone."""
