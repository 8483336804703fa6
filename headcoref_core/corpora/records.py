"""JSON values from a file, each with its place."""

import base64
import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from ..errors import InputError

MAX_DEPTH = 100
_BETWEEN_VALUES = re.compile(r"[\s\ufeff\x1a]*")


def _tidy_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key.strip(): value for key, value in pairs}


def with_tidy_keys(value: Any) -> Any:
    """ETRI's API writes some keys with a trailing space."""
    return json.loads(json.dumps(value), object_pairs_hook=_tidy_object)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := list(chain.from_iterable(inner))):
            return False
    return True


def json_values(text: str, name: str, line: int = 1) -> Iterator[tuple[Any, str]]:
    """Each value with its place, from a text that holds one value, a list of them, or one a line."""
    decoder = json.JSONDecoder()
    position, counted, first_line = 0, 0, line
    while (position := _BETWEEN_VALUES.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
            if _is_too_deep(value):
                raise RecursionError
        except json.JSONDecodeError as error:
            where = f"line {first_line + error.lineno - 1}, column {error.colno}"
            raise InputError(f"{name}, line {line}: not valid JSON: {error.msg} ({where})") from None
        except RecursionError:
            raise InputError(f"{name}, line {line}: JSON nested too deep, past {MAX_DEPTH} levels") from None
        except ValueError:
            raise InputError(f"{name}, line {line}: JSON with too long a number") from None
        if isinstance(value, list):
            yield from ((item, f"{name}, line {line}, item {number}") for number, item in enumerate(value, 1))
        else:
            yield value, f"{name}, line {line}"


def as_json(value: Any) -> Any:
    """A cell of a Parquet file or a workbook, as a value that JSON has."""
    match value:
        case dict():
            return {key: as_json(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(as_json, value))
        case float():
            return value if math.isfinite(value) else None
        case None | str() | int():
            return value
        case bytes():
            return base64.b64encode(value).decode()
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def excerpt(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)[:40]


def listed(names: Iterable[Any]) -> str:
    """The first of some fields' or columns' names, for a message."""
    shown = [excerpt(name) for name in islice(names, 21)]
    return ", ".join(shown[:20] + ["..."] * len(shown[20:])) or "none"


def identifier(value: Any, default: str) -> str | int:
    if value is None or value == "":
        return default
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value if isinstance(value, str | int) else str(value)


@dataclass(frozen=True)
class Record:
    """A JSON object that knows its place, so that a wrong field gives an error that names it."""

    fields: dict[str, Any]
    place: str

    def __post_init__(self) -> None:
        if not isinstance(self.fields, dict):
            raise self.error(f"expected a JSON object, found {excerpt(self.fields)}")

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def has(self, key: str) -> bool:
        return self.fields.get(key) is not None
