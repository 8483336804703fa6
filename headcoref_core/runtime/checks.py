"""Check what a caller passes, before any work is spent on it."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..clusters.options import Options
from ..settings import Settings
from ..text.languages import KOREAN, LANGUAGES
from ..text.names import Names, checked_names

BACKENDS = ("auto", "torch", "onnx")
_OPTIONS = [field.name for field in fields(Options)]
_SWITCHES = [field.name for field in fields(Options) if isinstance(field.default, bool)]
_NEEDED_SETTINGS = {"dropped": "use_dropped", "speakers": "use_speakers", "known": "use_discourse"}


def check_count(name: str, value: Any) -> None:
    if value is not None and (isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1):
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}.")


def check_fraction(name: str, value: Any) -> None:
    if isinstance(value, bool) or not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise ValueError(f"{name} must be a number from 0 to 1, not {value!r}.")


def check_switch(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r:.60}.")


def check_backend(backend: Any) -> None:
    if backend not in BACKENDS:
        raise ValueError(f"Unknown backend {backend!r}. Choose from: {', '.join(BACKENDS)}.")


def check_korean(feature: str, config: Settings) -> None:
    if config.language != KOREAN:
        raise ValueError(f"{feature} is for Korean, and this model reads {LANGUAGES[config.language].name}.")


def check_fit(missing: Iterable[str], unexpected: Iterable[str], misshapen: Iterable[str]) -> None:
    """Refuse weights that are not the model's."""
    for names, fault in (
        (missing, "lack {}, which config.json calls for"),
        (unexpected, "hold {}, for which config.json has no place"),
        (misshapen, "hold {} in another shape than config.json gives"),
    ):
        if listed := sorted(names):
            more = f" and {len(listed) - 1} more" if len(listed) > 1 else ""
            raise ValueError(f"the weights {fault.format(listed[0] + more)}")


def checked_known(known: Any) -> dict[str, Names]:
    """Each entity's name, with all the names that it goes by."""
    if known is None:
        return {}
    if not isinstance(known, Mapping):
        raise TypeError(f'known must map names to their aliases, as in {{"이형식": ["형식"]}}, not {known!r:.60}.')
    checked: dict[str, Names] = {}
    owners: dict[str, str] = {}
    for name, aliases in known.items():
        if not isinstance(name, str):
            raise TypeError(f"A name in known is {type(name).__name__}, not str.")
        if not (own := checked_names([name])):
            raise ValueError("A name in known is empty.")
        try:
            checked[name] = own | checked_names(aliases)
        except TypeError:
            raise TypeError(f"known[{name!r}] must be a list of strings, not {aliases!r:.60}.") from None
        for alias in sorted(checked[name]):
            if owners.setdefault(alias, name) != name:
                raise ValueError(f"known has {alias!r} under both {owners[alias]!r} and {name!r}. Keep it under one.")
    return checked


def checked_options(config: Settings, given: Mapping[str, Any]) -> dict[str, Any]:
    """The given options, as values for the fields of `Options`."""
    options = dict(given)
    for name, value in given.items():
        if name not in _OPTIONS:
            raise TypeError(f"Unknown option {name!r}. The options are: {', '.join(_OPTIONS)}, batch_size.")
        if name in _SWITCHES:
            check_switch(name, value)
        if name == "confidence" or (name == "threshold" and value is not None):
            check_fraction(name, value)
        if name in ("names", "known"):
            options[name] = checked_names(value) if name == "names" else checked_known(value)
        if name in ("names", "rewrite", "expand") and options[name]:
            check_korean(name, config)
        if name in _NEEDED_SETTINGS and options[name] and not getattr(config, _NEEDED_SETTINGS[name]):
            raise ValueError(f"{name} needs a model trained with {_NEEDED_SETTINGS[name]}, and this one was not.")
    config.scheme_index(options.get("scheme"))
    return options
