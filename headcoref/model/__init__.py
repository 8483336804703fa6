"""Everything that travels with a checkpoint.

The folder is flat and its files use only ``from .sibling import name``, because that is all that remote code copies.
"""
