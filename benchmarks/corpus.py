"""Texts to time."""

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
