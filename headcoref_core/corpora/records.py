"""JSON values from a file, and checked access to their fields."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from ..errors import InputError

MAX_DEPTH = 100
_BETWEEN_VALUES = re.compile(r"[\s\ufeff\x1a]*")
_TYPE_NAMES = {str: "a string", int: "a whole number", list: "a list", dict: "an object"}


def _tidy_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return {key.strip(): value for key, value in pairs}


def with_tidy_keys(text: str) -> Any:
    return json.loads(text, object_pairs_hook=_tidy_object)


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := list(chain.from_iterable(inner))):
            return False
    return True


def json_values(text: str, name: str, line: int = 1, tidy_keys: bool = True) -> Iterator[tuple[Any, str]]:
    """Each value with its place, from a text that holds one value, a list of them, or one a line."""
    decoder = json.JSONDecoder(object_pairs_hook=_tidy_object if tidy_keys else None)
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


def whole_number(value: Any) -> int | None:
    """Tools write 3 as 3.0 or "3", too."""
    if isinstance(value, str) and re.fullmatch(r"\s*-?\d{1,15}(\.0*)?\s*", value):
        value = float(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if type(value) is int else None


@dataclass(frozen=True)
class Record:
    """A JSON object that knows its place, so that a wrong field gives an error that names it."""

    fields: dict[str, Any]
    place: str

    def __post_init__(self) -> None:
        if not isinstance(self.fields, dict):
            raise self.error(f"expected a JSON object, found {json.dumps(self.fields, ensure_ascii=False)[:40]}")

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def has(self, key: str) -> bool:
        return self.fields.get(key) is not None

    def get(self, key: str, kind: type) -> Any:
        if key not in self.fields:
            raise self.error(f'no "{key}" field')
        value = whole_number(self.fields[key]) if kind is int else self.fields[key]
        if not isinstance(value, kind):
            found = json.dumps(self.fields[key], ensure_ascii=False)[:40]
            raise self.error(f'"{key}" must be {_TYPE_NAMES[kind]}, not {found}')
        return value

    def identifier(self, key: str, default: str) -> str | int:
        value = self.fields.get(key)
        if value is None or value == "":
            return default
        return value if isinstance(value, str | int) else str(whole_number(value) or value)

    def children(self, key: str) -> list["Record"]:
        """The objects in a list field, which may be missing."""
        items = self.get(key, list) if self.has(key) else []
        return [Record(item, f"{self.place}, {key}[{index}]") for index, item in enumerate(items)]
