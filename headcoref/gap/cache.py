"""Keep what the encoder gave for each passage. The cache only saves time: any fault in it leads to another pass."""

import hashlib
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from headcoref_core.atomic import replacing
from headcoref_core.cache import cache_folder

CACHE_FORMAT = 1


class PassageCache:
    def __init__(self, fingerprint: str) -> None:
        self.folder, self.is_writable = cache_folder() / "gap" / f"v{CACHE_FORMAT}-{fingerprint}", True

    def _path(self, key: Sequence[np.ndarray]) -> Path:
        return self.folder / f"{hashlib.sha256(np.concatenate(key).tobytes()).hexdigest()[:32]}.safetensors"

    def get(self, key: Sequence[np.ndarray]) -> dict[str, Tensor]:
        """Empty if the passage is not there."""
        try:
            return load(self._path(key).read_bytes())
        except (OSError, SafetensorError):
            return {}

    def put(self, key: Sequence[np.ndarray], tensors: dict[str, Tensor]) -> None:
        if not self.is_writable:
            return
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with replacing(self._path(key)) as temporary:
                temporary.write_bytes(save(tensors))
        except OSError as error:
            self.is_writable = False
            warnings.warn(f"{self.folder}: encodings are not kept ({error.strerror})", stacklevel=2)
