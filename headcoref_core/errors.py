"""The error for a fault in what the user gave us."""


class InputError(ValueError):
    """A file, a recipe or an option is wrong. The message names the place and the cause."""
