"""Keep on disk what takes long to work out. A cache only saves time: an entry with any fault is worked out again."""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from .atomic import replacing

Entry = Mapping[str, bytes]
# Damaged headers can also ask for an unknown compression, a password or an impossible position.
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error)


def cache_folder() -> Path:
    if folder := os.environ.get("HEADCOREF_CACHE"):
        return Path(folder)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "headcoref")


def key_of(parts: Iterable[str | bytes | np.ndarray]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        content = part.encode("utf-8", "surrogatepass") if isinstance(part, str) else part
        view = memoryview(content if isinstance(content, bytes) else np.ascontiguousarray(content).data)
        digest.update(f"{view.shape}".encode())
        digest.update(view if view.nbytes else b"")
    return digest.hexdigest()[:32]


def read_entry(path: Path) -> dict[str, bytes] | None:
    """None if it is missing or damaged. A zip file's checksums show damage, and its comment counts the parts."""
    with suppress(*_DAMAGE), zipfile.ZipFile(path) as archive:
        entry = {name: archive.read(name) for name in archive.namelist()}
        return entry if archive.comment == b"%d" % len(entry) else None
    return None


def write_entry(path: Path, entry: Entry) -> None:
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.comment = b"%d" % len(entry)
        for name, content in entry.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # Without a date, so that equal entries are equal files.


class Cache:
    """Entries of one kind, in a folder; by default the user's cache."""

    def __init__(self, kind: str, folder: Path | None = None) -> None:
        self.kind, self.folder = kind, folder or cache_folder()

    def path(self, key: str) -> Path:
        return self.folder / f"{self.kind}-{key}.zip"

    def get(self, key: str) -> dict[str, bytes] | None:
        return read_entry(self.path(key))

    def put(self, key: str, entry: Entry) -> None:
        """Raises `OSError`, since only the caller knows whether it can do without."""
        self.folder.mkdir(parents=True, exist_ok=True)
        write_entry(self.path(key), entry)
