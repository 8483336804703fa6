"""Find a checkpoint and read its files, without torch or transformers. Each fault names its file."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError
from safetensors import safe_open
from tokenizers import Tokenizer

from ..errors import InputError
from ..settings import Settings
from .stored_values import check_values

BUNDLED = Path(__file__).parents[2] / "headcoref" / "checkpoint"
Checkpoint = str | os.PathLike[str]
HUB_OPTIONS = ("revision", "token", "cache_dir", "local_files_only", "force_download")
WEIGHTS_FILE = "model.safetensors"


def listed_models(model: Any) -> list[Any]:
    """The members that `load` was given: none, one or several."""
    return (list(model) or [None]) if isinstance(model, Sequence) and not isinstance(model, str) else [model]


def checkpoint_name(checkpoint: Checkpoint | None) -> str:
    """A folder, or else a Hub id. A `Path` is never looked for on the Hub."""
    name = os.fspath(BUNDLED if checkpoint in (None, "bundled") else checkpoint)  # type: ignore[arg-type]
    if not os.path.isdir(name) and not (isinstance(checkpoint, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", name)):
        raise InputError(f"{name}: no such folder, and not a Hub id such as user/model")
    return name


def checkpoint_folder(checkpoint: Checkpoint | None, **hub_options: Any) -> Path:
    """All files of a Hub model come from one commit, and its code is left there."""
    if os.path.isdir(name := checkpoint_name(checkpoint)):
        return Path(name)
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors", "*.zip"], **hub_options))
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: no such folder, and the Hub did not give it: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return ": ".join(filter(None, [".".join(map(str, first["loc"])), first["msg"]]))
    return getattr(error, "strerror", None) or " ".join(str(error).split())[:300] or type(error).__name__


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Whatever goes wrong is this file's fault. `tokenizers` raises a bare `Exception`, so no narrower kind will do."""
    try:
        yield
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{path}: cannot load this checkpoint: {_cause(error)}") from error


def read_settings(folder: Path) -> tuple[str, Settings]:
    """The kind of model, and its settings. The encoder's are plain attributes."""
    with blaming(path := folder / "config.json"):
        stored = json.loads(content := path.read_bytes() if path.exists() else b"{}")
        if not isinstance(stored, dict) or not str(stored.get("model_type")).startswith("headcoref"):
            raise ValueError("the folder has no config.json of a headcoref model")
        if isinstance(stored.get("format_version"), int):
            Settings(format_version=stored["format_version"]).check_format()
        settings = TypeAdapter(Settings).validate_json(content, strict=True)
        settings.check_switches()
        check_values(settings)
        settings.encoder_config = SimpleNamespace(**settings.encoder_config)
        return stored["model_type"], settings


@dataclass(frozen=True)
class StoredTokenizer:
    """As much of a transformers tokenizer as cutting subwords needs."""

    backend_tokenizer: Tokenizer
    cls_token_id: int | None
    sep_token_id: int | None
    unk_token_id: int | None
    all_special_tokens: list[str]


def read_tokenizer(folder: Path, config: Settings) -> StoredTokenizer:
    with blaming(path := folder / "tokenizer.json"):
        tokenizer = Tokenizer.from_buffer(path.read_bytes())
        if (size := tokenizer.get_vocab_size()) > (rows := getattr(config.encoder_config, "vocab_size", size)):
            raise ValueError(f"it has {size} tokens, and config.json gives the encoder {rows}")
    with blaming(path := folder / "tokenizer_config.json"):
        stored = json.loads(path.read_bytes())
        named = {key: value for key, value in stored.items() if key.endswith("_token") and isinstance(value, str)}
        ids = [tokenizer.token_to_id(named.get(f"{role}_token", "")) for role in ("cls", "sep", "unk")]
        if None in ids[:2]:
            raise ValueError("cls_token and sep_token must name tokens of tokenizer.json")
        others = [token.content for token in tokenizer.get_added_tokens_decoder().values() if token.special]
        return StoredTokenizer(tokenizer, ids[0], ids[1], ids[2], list(dict.fromkeys([*named.values(), *others])))


def read_weights(folder: Path) -> dict[str, np.ndarray] | None:
    """In float32. None where it takes torch to read them: in shards, or in a type that NumPy lacks."""
    if not (path := folder / WEIGHTS_FILE).exists() and (folder / f"{WEIGHTS_FILE}.index.json").exists():
        return None
    with blaming(path), safe_open(path, "np") as file:
        names = file.keys()
        if any(file.get_slice(name).get_dtype() == "BF16" for name in names):
            return None
        weights = {name: file.get_tensor(name).astype(np.float32, copy=False) for name in names}
        for name, values in weights.items():
            if not np.isfinite(values).all():
                raise ValueError(f"{name} holds values that are not finite")
        return weights
