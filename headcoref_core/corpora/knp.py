"""KNP, the format of Kyoto University's Japanese corpora."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from scipy.cluster.hierarchy import DisjointSet

from ..errors import InputError
from ..text.analysis import Span
from .document import Document, tidy
from .skipped import Skipped

# Identity, and a predicate noun's identity with its subject. The "≒" kinds link things that are only alike.
_IDENTITY = ("=", "=構")
# Referents outside the text that are one and the same wherever they are named.
_ONE_REFERENT = re.compile(r"著者|読者|.*\d")
_FUNCTION_WORDS = ("助詞", "助動詞", "判定詞", "特殊")


def _sentences(text: str, name: str) -> Iterator[Any]:
    try:
        from rhoknp import Sentence
    except ImportError:
        raise InputError(f"{name}: reading KNP needs the japanese extra. Run: pip install rhoknp") from None
    lines: list[str] = []
    for number, line in enumerate(re.split(r"\r*\n|\r", text), 1):
        # Only ASCII is stripped: an ideographic space is a morpheme here.
        if line := line.strip(" \t\ufeff\x1a"):
            lines.append(line)
        if line == "EOS":
            try:
                # The library's own linking would log each relation that leaves the sentence.
                sentence = Sentence.from_knp("\n".join(lines) + "\n", post_init=False)
                if not sentence.base_phrases or not sentence.sid:
                    raise ValueError("it has no S-ID line or no phrases")
            except (ValueError, AssertionError, AttributeError, IndexError) as error:
                raise InputError(f"{name}, line {number}: the sentence that ends here is not KNP: {error}") from None
            yield sentence
            lines = []
    if lines:
        raise InputError(f'{name}: the last sentence has no "EOS" line; is the file cut short?')


def _mention(phrase: Any, tokens: list[Span]) -> tuple[Span, Span] | None:
    """A base phrase's span and head, with the rest of its compound (政治 before 家) and without particles."""
    content = [morpheme for morpheme in phrase.morphemes if morpheme.pos not in _FUNCTION_WORDS]
    nouns = [morpheme for morpheme in content if "名詞" in morpheme.pos + morpheme.subpos[:3]]
    if not content:
        return None
    head = nouns[-1] if nouns else content[0]
    first = next(morpheme for morpheme in phrase.phrase.morphemes if morpheme.pos not in _FUNCTION_WORDS)
    return (tokens[first.index][0], tokens[head.index][1]), tokens[head.index]


def _document(identifier: str, sentences: list[Any], place: str, skipped: Skipped) -> Document:
    text, tokens = "", []
    mentions: dict[Any, tuple[Span, Span] | None] = {}
    for sentence in sentences:
        text += "\n" * bool(text)
        tokens.append([(len(text), len(text := text + morpheme.text)) for morpheme in sentence.morphemes])
        mentions |= {(sentence.sid, phrase.index): _mention(phrase, tokens[-1]) for phrase in sentence.base_phrases}
    entities = DisjointSet(mentions)
    for sentence in sentences:
        for phrase in sentence.base_phrases:
            for link in (tag for tag in phrase.rel_tags if tag.type in _IDENTITY):
                target = (link.sid, link.base_phrase_index) if link.sid else link.target
                if link.sid and not (mentions.get(target) and mentions[sentence.sid, phrase.index]):
                    skipped.add("linked to no word of the document", place)
                elif link.sid or _ONE_REFERENT.fullmatch(link.target):
                    entities.add(target)
                    entities.merge((sentence.sid, phrase.index), target)
    groups = ([found for key in keys if (found := mentions.get(key))] for keys in entities.subsets())
    linked = [group for group in groups if len(group) > 1]
    clusters = [[span for span, _ in group] for group in linked]
    heads = dict(sorted(mention for group in linked for mention in group))
    return tidy(Document(id=identifier, text=text, tokens=tokens, clusters=clusters, heads=heads), skipped, place)


def read(text: str, name: str, skipped: Skipped) -> Iterator[Document]:
    for identifier, sentences in groupby(_sentences(text, name), key=lambda sentence: sentence.doc_id):
        yield _document(identifier, list(sentences), f"{name}, document {identifier}", skipped)
