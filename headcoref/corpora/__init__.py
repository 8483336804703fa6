"""Readers and writers of corpora, one file a format."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from .document import Document
from .files import display_name, read_text
from .jsonl import parse_record
from .records import Record, json_values

__all__ = ["Document", "read_documents", "read_labelled"]


def read_documents(path: str | Path, plain_text: bool = False) -> Iterator[Document]:
    """With `plain_text`, a file that is not JSONL is one document."""
    text = read_text(path)
    if plain_text and Path(path).suffix != ".jsonl" and not re.match(r'\s*\{\s*"', text):
        yield Document(id=str(path), text=text)
        return
    for number, (value, place) in enumerate(json_values(text, display_name(path)), 1):
        yield parse_record(Record(value, place), f"{Path(path).name}:{number}")


def read_labelled(path: str | Path) -> list[Document]:
    documents = list(read_documents(path))
    if not any(document.clusters for document in documents):
        raise InputError(f"{display_name(path)}: no document has clusters")
    return documents
