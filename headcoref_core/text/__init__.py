"""From a string to morphemes, turns, quotations and heads."""
