"""Readers and writers of corpora, one file a format."""

from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from .document import Document
from .files import display_name
from .formats import list_files, read_file
from .skipped import Skipped

__all__ = ["Document", "read_documents", "read_labelled"]


def read_documents(path: str | Path, format: str | None = None, needs_text: bool = True) -> Iterator[Document]:
    """The documents in a file or folder. Mentions that had to be skipped are counted in one warning."""
    skipped = Skipped()
    for file in list_files(path):
        yield from read_file(file, skipped, format, needs_text=needs_text)
    skipped.report()


def read_labelled(path: str | Path, format: str | None = None, tags_suffice: bool = False) -> list[Document]:
    documents = list(read_documents(path, format))
    if not any(d.clusters or (tags_suffice and (d.dependencies or d.entities)) for d in documents):
        raise InputError(f"{display_name(path)}: no document has clusters")
    return documents
