"""The user's own names, for the analyser's dictionary."""

from collections.abc import Iterable
from typing import Any

from .cleaning import clean

Names = frozenset[str]
NO_NAMES: Names = frozenset()


def checked_names(names: Any) -> Names:
    """Each name in the form that it has in a clean text."""
    if names is None:
        return NO_NAMES
    if isinstance(names, str | bytes) or not isinstance(names, Iterable):
        raise TypeError(f"names must be a list of strings, not {names!r:.60}.")
    listed = list(names)
    for position, name in enumerate(listed):
        if not isinstance(name, str):
            raise TypeError(f"The name at position {position} is {type(name).__name__}, not str.")
    return frozenset(filter(None, (" ".join(clean(name).text.split()) for name in listed)))
