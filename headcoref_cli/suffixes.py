"""The format that an output's name asks for."""

from collections.abc import Collection
from pathlib import Path

import typer

_FORMATS = {name: name for name in "jsonl csv tsv xlsx parquet html conllu conll".split()}
_FORMATS |= {"txt": "text", "htm": "html", "xhtml": "html"}
_BINARY = ("xlsx", "parquet")
# A file of such a name would be opened by a program that cannot read what we write.
_NEVER = set("xls xlsm xlsb ods doc docx odt rtf hwp hwpx pdf ppt pptx xml yaml yml toml md".split())
_NEVER |= set("arrow feather pkl pickle db sqlite png jpg svg zip tar tgz 7z bz2 xz zst".split())


def output_format(to: str | None, output: Path | None, offered: Collection[str]) -> str | None:
    """`--to`, or else the suffix's format. None where neither names one."""
    from headcoref_core.corpora.files import suffix_of

    suffix = suffix_of(output or "")
    named = _FORMATS.get(suffix)
    if named in _BINARY and to not in (None, named):
        raise typer.TyperException(f"{output}: --to {to} does not write {suffix.upper()}. Name the file otherwise.")
    if to is None and (suffix in _NEVER or named not in (None, *offered)):
        raise typer.TyperException(f"{output}: this command cannot write .{suffix}. It writes {', '.join(offered)}.")
    if (to or named) in _BINARY and output is None:
        raise typer.TyperException(f"--to {to} writes a file. Name it with -o.")
    if (to or named) in _BINARY and str(output).lower().endswith(".gz"):
        raise typer.TyperException(f"{output}: this format is compressed already. Leave out .gz.")
    return to or named
