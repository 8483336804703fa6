"""KLUE's dependency and entity files, which train the tagging heads."""

import re
from collections.abc import Iterator

from ..errors import InputError
from ..text.analysis import LabelledSpan
from .document import Document, composed

# KLUE's sentences stand alone. Joined, they are about as long as the texts that the model reads.
SENTENCES_A_DOCUMENT = 16
_WORD_ROW = re.compile(r"\d+\t([^\t]+)\t(?:[^\t]*\t){2}\d+\t(\w+) *(?:\t.*)?")
_CHARACTER_ROW = re.compile(r"(.?)\t *(O|[BI]-\w+) *(?:\t.*)?")


def _sentences(text: str, name: str, row: re.Pattern[str]) -> Iterator[list[tuple[str, str]]]:
    sentence: list[tuple[str, str]] = []
    for number, line in enumerate([*re.split(r"\r*\n|\r", text), ""], 1):
        if match := row.fullmatch(line):
            sentence.append((match[1] or " ", match[2]))
        elif line.strip() and not line.startswith("##"):
            raise InputError(f"{name}, line {number}: not a row of this KLUE file: {line[:40]!r}")
        elif sentence:
            yield sentence
            sentence = []


def read(text: str, name: str) -> Iterator[Document]:
    by_word = any(_WORD_ROW.fullmatch(line) for line in text[:10_000].splitlines())
    sentences = list(_sentences(composed(text), name, _WORD_ROW if by_word else _CHARACTER_ROW))
    for first in range(0, len(sentences), SENTENCES_A_DOCUMENT):
        joined = ""
        spans: list[LabelledSpan] = []
        for sentence in sentences[first : first + SENTENCES_A_DOCUMENT]:
            for piece, label in sentence:
                start, joined = len(joined), joined + piece
                if label.startswith("I-") and spans and spans[-1][1] == start:
                    start = spans.pop()[0]
                if label != "O":
                    spans.append((start, len(joined), label if by_word else label[2:]))
                joined += " " * by_word
            joined = joined.rstrip(" ") + "\n"
        labels = {"dependencies" if by_word else "entities": spans}
        yield Document(id=f"sentences-{first + 1}", text=joined, **labels)  # type: ignore[arg-type]
