"""The file of entities that a user knows: a JSON object of names, each with a list of its other names."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..runtime.checks import checked_known
from .files import read_text
from .jsonl import json_line

_EXAMPLE = '{"이형식": ["형식", "이 선생"]}'


def known_text(known: Mapping[str, list[str]]) -> str:
    """An entity a line, to be edited by hand."""
    return "{\n" + ",\n".join(f"  {json_line({name: own})[1:-2]}" for name, own in known.items()) + "\n}\n"


def _with_all_aliases(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep only the last entry of a name that stands twice."""
    known: dict[str, Any] = {}
    for name, aliases in pairs:
        if not isinstance(aliases, list) or not all(isinstance(alias, str) for alias in aliases):
            raise TypeError(f"{name!r} must have a list of names, as in {_EXAMPLE}")
        known.setdefault(name.strip(), []).extend(aliases)
    return known


def read_known(path: str | Path) -> dict[str, list[str]]:
    text = read_text(path)
    try:
        known = json.loads(text, object_pairs_hook=_with_all_aliases)
        if not isinstance(known, dict):
            raise TypeError(f"expected an object such as {_EXAMPLE}")
        checked_known(known)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: not JSON such as {_EXAMPLE}: {error.msg}. "
            "A comma stands between entries, and none after the last"
        ) from None
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
    return known
