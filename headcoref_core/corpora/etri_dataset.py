"""ETRI's JSON as a `datasets` dataset."""

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import datasets

from ..errors import InputError
from .document import Document
from .formats import list_files, read_file
from .skipped import Skipped

Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
_TEXT, _NUMBER = datasets.Value("string"), datasets.Value("int32")
FEATURES = datasets.Features(
    {
        "id": _TEXT,
        "text": _TEXT,
        "clusters": [[[_NUMBER]]],
        "morphemes": [{"form": _TEXT, "tag": _TEXT, "start": _NUMBER, "end": _NUMBER, "sentence": _NUMBER}],
        "dependencies": [{"start": _NUMBER, "end": _NUMBER, "label": _TEXT, "head": _NUMBER}],
        "entities": [{"start": _NUMBER, "end": _NUMBER, "type": _TEXT}],
    }
)


def _row(document: Document) -> dict[str, Any]:
    arcs = zip(document.dependencies or [], document.governors or [], strict=True)
    return {
        "id": str(document.id),
        "text": document.text,
        "clusters": [[list(span) for span in cluster] for cluster in document.clusters or []],
        "morphemes": [morpheme._asdict() for morpheme in document.morphemes or []],
        "dependencies": [
            {"start": start, "end": end, "label": label, "head": head} for (start, end, label), head in arcs
        ],
        "entities": [{"start": start, "end": end, "type": kind} for start, end, kind in document.entities or []],
    }


class EtriBuilder(datasets.GeneratorBasedBuilder):
    # `datasets` keeps prepared files until this changes, so raise it with each change to the reader.
    VERSION = datasets.Version("1.0.1")

    def _info(self) -> Any:
        return datasets.DatasetInfo(description="Korean coreference in ETRI's JSON format.", features=FEATURES)

    def _split_generators(self, dl_manager: Any) -> list[Any]:
        if not self.config.data_files:
            raise ValueError("ETRI's corpus is gated. Name your own copy with data_files=.")
        return [
            datasets.SplitGenerator(split, gen_kwargs={"files": list(map(str, files))})
            for split, files in self.config.data_files.items()
        ]

    def _generate_examples(self, files: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
        skipped = Skipped()
        for file in files:
            for number, document in enumerate(read_file(file, skipped, "etri")):
                yield f"{file}:{number}", _row(document)
        skipped.report()


def _matching(name: str) -> list[str]:
    """A name is a pattern only where no file has it."""
    if found := [name] if os.path.exists(name) else sorted(glob.glob(name, recursive=True)):
        return found
    raise InputError(f"{name}: no such file or folder, and no file matches it as a pattern")


def _patterns(files: Files) -> list[str]:
    """`datasets` takes names for patterns, and ETRI's file names hold square brackets."""
    paths = [files] if isinstance(files, str | os.PathLike) else files
    found = (file for path in paths for match in _matching(os.fspath(path)) for file in list_files(match))
    return [glob.escape(os.path.abspath(file)) for file in dict.fromkeys(found)]


def build_dataset(files: Files | Mapping[str, Files], streaming: bool, cache_dir: str | None) -> Any:
    splits = files if isinstance(files, Mapping) else {"train": files}
    builder = EtriBuilder(data_files={split: _patterns(part) for split, part in splits.items()}, cache_dir=cache_dir)
    split = None if isinstance(files, Mapping) else "train"
    if streaming:
        return builder.as_streaming_dataset(split)
    try:
        builder.download_and_prepare()
    except datasets.exceptions.DatasetGenerationError as error:
        raise (error.__cause__ or error) from None
    return builder.as_dataset(split)
