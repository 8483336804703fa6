"""The optional libraries that some formats need."""

import importlib
from typing import Any

from ..errors import InputError

_PACKAGES = {
    "pyarrow": ("parquet", "pyarrow"),
    "openpyxl": ("office", "openpyxl defusedxml"),
    "docx": ("office", "python-docx"),
    "hwpx": ("office", "python-hwpx"),
}


def library(module: str, file: object) -> Any:
    """The module, or an error that says what to install for this file."""
    try:
        return importlib.import_module(module)
    except ImportError:
        extra, packages = _PACKAGES[module.partition(".")[0]]
        raise InputError(f"{file}: this format needs the {extra} extra. Run: pip install {packages}") from None
