"""Write a file so that readers see all of it or none."""

import glob
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` if the block succeeds."""
    temporary = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        temporary.touch()
        mode = temporary.stat().st_mode
        yield temporary
        # safetensors makes its files private, whatever the umask. Some file systems have no modes to set.
        with suppress(OSError):
            temporary.chmod(mode)
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def lock(file: BinaryIO) -> bool:
    """Take the file for this process until it is closed. False if another holds it."""
    try:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except (ImportError, OSError):
        pass  # Windows and some network file systems have no such locks.
    return True


def remove_leftovers(path: Path) -> None:
    """Delete what killed writers of `path` left behind. Only those of `open_replacing` may be running."""
    for leftover in path.parent.glob(f".{glob.escape(path.name)}.{'[0-9a-f]' * 8}.partial"):
        with suppress(OSError):
            with leftover.open("rb+") as file:
                is_abandoned = lock(file)
            if is_abandoned:
                leftover.unlink()


@contextmanager
def open_replacing(path: Path) -> Iterator[BinaryIO]:
    """As `replacing`, but yields the open file, and first clears away what killed runs left."""
    remove_leftovers(path)
    with replacing(path) as temporary, temporary.open("wb") as file:
        lock(file)
        yield file
