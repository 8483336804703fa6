"""The classes that transformers loads, and publishing."""
