"""Unpack the Japanese and English corpora, and write the train, dev and test files that their recipes read."""

import argparse
import tarfile
import tempfile
from collections.abc import Iterable
from pathlib import Path

from headcoref_core.corpora import Document, jsonl, read_documents


def unpacked(archive: Path, scratch: str) -> Path:
    with tarfile.open(archive) as tar:
        tar.extractall(scratch, filter="data")
    return Path(scratch)


def write(path: Path, documents: Iterable[Document]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(map(jsonl.write, documents)), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds japanese/wac.tar.xz and litbank/conll.tar.xz")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = unpacked(arguments.data / "japanese" / "wac.tar.xz", scratch)
        by_id = {document.id: document for document in read_documents(folder / "knp")}
        for split in ("train", "dev", "test"):
            identifiers = (folder / "id" / f"{split}.id").read_text().split()
            write(arguments.output / f"japanese.{split}.jsonl", (by_id[identifier] for identifier in identifiers))
    with tempfile.TemporaryDirectory() as scratch:
        # LitBank comes with no one split. Of each ten files in order, the ninth is dev and the tenth is test.
        novels = list(read_documents(unpacked(arguments.data / "litbank" / "conll.tar.xz", scratch)))
        splits = {
            "train": [n for at, n in enumerate(novels) if at % 10 < 8],
            "dev": novels[8::10],
            "test": novels[9::10],
        }
        for split, documents in splits.items():
            write(arguments.output / f"english.{split}.jsonl", documents)


if __name__ == "__main__":
    main()
