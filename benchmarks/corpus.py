"""Texts to time."""

from collections.abc import Iterable
from itertools import cycle, islice

from headcoref_core.corpora import read_documents


def count_words(texts: list[str]) -> int:
    return sum(len(text.split()) for text in texts)


def first_texts(path: str, words: int) -> list[str]:
    """A corpus's first documents, until they hold that many words."""
    texts = []
    for document in read_documents(path):
        texts.append(document.text)
        words -= count_words([document.text])
        if words <= 0:
            break
    return texts


def short_texts(texts: Iterable[str], count: int, length: int) -> list[str]:
    """Runs of `length` words, going round the texts as often as it takes."""
    words = cycle(word for text in texts for word in text.split())
    return [" ".join(islice(words, length)) for _ in range(count)]
