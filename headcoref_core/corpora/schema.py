"""Check a record's fields with pydantic, and say in one line what is wrong. Import this only where it is used."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from .records import Record, excerpt

_EXPECTED = {
    "string": "a string",
    "int": "a whole number",
    "finite": "a whole number",
    "list": "a list",
    "tuple": "a list",
    "model": "an object",
    "dict": "an object",
}


class Schema(BaseModel):
    """Fields that a schema does not name are ignored."""

    model_config = ConfigDict(defer_build=True)


def _no_truth_value(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value


# Tools write 3 as 3.0 or "3", too.
Whole = Annotated[int, BeforeValidator(_no_truth_value)]
Pair = tuple[Whole, Whole]
Checked = TypeVar("Checked", bound=Schema)


def validated(schema: type[Checked], record: Record) -> Checked:
    try:
        return schema.model_validate(record.fields)
    except ValidationError as error:
        problem = error.errors(include_url=False)[0]
    location, is_missing = problem["loc"], problem["type"] == "missing"
    is_short = is_missing and isinstance(location[-1], int)
    steps: list[str] = []
    for step in location[:-1] if is_short else location:
        steps += [step] if isinstance(step, str) else [f"{steps.pop()}[{step}]"]
    field, found = steps.pop(), excerpt(problem["input"])
    if is_short or problem["type"] == "too_long":
        cause = f'"{field}" has too {"few" if is_short else "many"} items: {found}'
    elif expected := _EXPECTED.get(problem["type"].partition("_")[0]) or problem.get("ctx", {}).get("expected"):
        cause = f'"{field}" must be {expected}, not {found}'
    else:
        cause = f'no "{field}" field' if is_missing else f'"{field}" is {found}: {problem["msg"]}'
    raise Record({}, ", ".join([record.place, *steps])).error(cause)
