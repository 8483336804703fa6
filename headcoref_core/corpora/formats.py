"""List a folder's files, read one as a corpus, and choose a writer."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ..errors import InputError
from . import conll, conllu_writer, jsonl
from .document import Document
from .kinds import FORMATS, NOVEL_LABEL_FILE, is_novel
from .skipped import Skipped
from .streaming import StreamReader

__all__ = ["FORMATS", "list_files", "read_file", "writer_for"]


def read_file(
    path: str | Path, skipped: Skipped, format: str | None = None, plain_text: bool = False, needs_text: bool = True
) -> Iterator[Document]:
    """Stops at the first fault. With `plain_text`, a file in no corpus format is one document."""
    reader = StreamReader(skipped, format, needs_labels=True, plain_text=plain_text, needs_text=needs_text)
    for item in reader.read([str(path)]):
        if isinstance(item, InputError):
            raise item
        yield item.document


def writer_for(format: str) -> Callable[[Document, Skipped], str]:
    """A function that gives each document's text, for one output file."""
    if format == "etri":
        from . import etri

        return etri.write
    if format == "jsonl":
        return lambda document, _: jsonl.write(document)
    return conllu_writer.Writer() if format == "conllu" else conll.write


def list_files(path: str | Path) -> list[str]:
    """A file itself, or a folder's files in order, without hidden ones, Office's locks, licences and read-me files."""
    if not Path(path).is_dir():
        return [str(path)]
    files = [
        file
        for file in sorted(Path(path).rglob("*"))
        if file.is_file()
        and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
        and file.stem.upper() not in ("LICENSE", "README", "_SUCCESS")
    ]
    # A KoCoNovel folder holds the same passages three times over.
    novels = {file.parent for file in files if file.name == NOVEL_LABEL_FILE and is_novel(file)}
    files = [file for file in files if file.parent not in novels or file.name == NOVEL_LABEL_FILE]
    if not files:
        raise InputError(f"{path}: this folder holds no files")
    return list(map(str, files))
