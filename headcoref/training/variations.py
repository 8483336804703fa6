"""Free labels: versions of a text with other names, and with names turned into pronouns or dropped."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, pairwise
from random import Random

from headcoref_core.corpora import Document
from headcoref_core.rewriting.particles import agree, finals_of
from headcoref_core.text.analysis import Span
from headcoref_core.text.annotation import Dropped
from headcoref_core.text.edits import Edit, apply_edits
from headcoref_core.text.morphemes import find_morphemes
from headcoref_core.text.people import is_full_name
from headcoref_core.text.questions import SENTENCE_END
from headcoref_core.text.turns import find_turns

_PRONOUN_OF_TYPE = {"man": "그", "woman": "그녀", None: "그"}
_PARTICLE = re.compile(r"(?:[은는이가을를의도]|에게)(?= )")
_OTHER_SUBJECT = re.compile(r"\w[은는이가] ")
_PRONOUN_SHARE, _DROPPED_SHARE = 0.25, 0.15
# In characters. Further from the last mention, a writer would give the name again.
_NEAR = 100
_ADDRESSED = re.compile(r"(?<![가-힣])([가-힣]{2,3}?)이?(?:에게|한테|더러| 씨| 군| 양)")
_NARRATION = re.compile(r'^[^“”"「」『』\n]+$', re.MULTILINE)
_FEWEST_USES = 5
GivenNames = dict[str, str | None]


def _proper_nouns(documents: Sequence[Document], threads: int) -> Iterator[Counter[str]]:
    for morphemes in find_morphemes([document.text for document in documents], threads):
        forms = (m.form for m in morphemes if m.tag == "NNP" and re.fullmatch("[가-힣]{2,3}", m.form))
        yield Counter(form for form in forms if len(form) == 2 or is_full_name(form))


def given_names(documents: Sequence[Document], threads: int) -> Iterator[GivenNames]:
    """Each document's two-syllable given names, with the type of their bearer."""
    for document, proper in zip(documents, _proper_nouns(documents, threads), strict=True):
        names: GivenNames = {}
        for number, cluster in enumerate(document.clusters or []):
            kind = document.types[number] if document.types else "person"
            words = {document.text[start:end].split(" ")[0] for start, end in cluster}
            for name in sorted(proper.keys() & (words | {word.removesuffix("이") for word in words})):
                if kind in ("man", "woman", "person"):
                    names[name[-2:]] = kind
        yield names


@cache
def _ending(syllable: str) -> object:
    return finals_of(syllable, [])


def renamed(document: Document, own: GivenNames, pool: GivenNames, random: Random) -> Document:
    """A new name is as long and ends alike, so that offsets and particles stay.

    Half are put together from two names, so that the network cannot learn them by heart.
    """
    new: dict[str, str] = {}
    for name, kind in own.items():
        alike = [other for other, its in pool.items() if its == kind and _ending(other[-1]) == _ending(name[-1])]
        first, second = random.choices([other for other in alike if other not in document.text] or [name], k=2)
        chosen = random.choice([first, first[0] + second[1]])
        if name in document.text and chosen not in document.text and chosen not in new.values():
            new[name] = chosen
    if not new:
        return document
    return replace(document, text=re.sub("|".join(new), lambda name: new[name[0]], document.text))


def _repeated_names(document: Document, names: GivenNames) -> Iterator[tuple[Span, int]]:
    """Names in the narration whose bearer is also the latest man, or the latest woman."""
    assert document.clusters and document.types
    spoken = [(q.start, q.end) for q in document.quotations or []] + [
        (t.start, t.end) for t in find_turns(document.text)
    ]
    mentions = sorted((span, number) for number, cluster in enumerate(document.clusters) for span in cluster)
    latest: dict[str | None, tuple[int, int]] = {}
    reached = 0
    for (start, end), number in mentions:
        kind, words = document.types[number], document.text[start:end]
        last_end, last_number = latest.get(kind, (0, -1))
        is_name = len(words) <= 4 and any(name in words for name in names)
        stands_alone = start >= reached and not any(first <= start < last for first, last in spoken)
        if kind in _PRONOUN_OF_TYPE and is_name and stands_alone and last_number == number and start - last_end < _NEAR:
            yield (start, end), number
        latest[kind], reached = (end, number), max(reached, end)


def _sentences(text: str) -> Iterator[Span]:
    ends = {gap.end() for pattern in (SENTENCE_END, re.compile("\n")) for gap in pattern.finditer(text)}
    return pairwise(sorted({0, *ends, len(text)}))


def with_fewer_names(document: Document, names: GivenNames, random: Random) -> Document:
    if not document.clusters or not document.types or document.dropped is None:
        return document
    text, dropped = document.text, list(document.dropped)
    sentence_ends = dict(document.sentences or _sentences(text))
    edits: list[Edit] = []
    new_ends: dict[Span, int | None] = {}
    for (start, end), number in _repeated_names(document, names):
        particle, draw = _PARTICLE.match(text, end), random.random()
        if particle is None or (edits and start < edits[-1]["end"]):
            continue
        pronoun = _PRONOUN_OF_TYPE[document.types[number]]
        is_only_subject = particle[0] in "은는" and not _OTHER_SUBJECT.search(
            text, end + 1, sentence_ends.get(start, end)
        )
        if draw < _PRONOUN_SHARE and (agreeing := agree(particle[0], finals_of(pronoun, []))):
            edits.append(Edit(start=start, end=particle.end(), replacement=pronoun + agreeing))
            new_ends[start, end] = len(pronoun)
        elif draw < _PRONOUN_SHARE + _DROPPED_SHARE and start in sentence_ends and is_only_subject:
            edits.append(Edit(start=start, end=particle.end() + 1, replacement=""))
            dropped.append(Dropped(start, sentence_ends[start], "subject", number))
            new_ends[start, end] = None
    ends = [edit["end"] for edit in edits]
    growth = [0, *accumulate(len(edit["replacement"]) - edit["end"] + edit["start"] for edit in edits)]

    def moved(span: Sequence) -> Span:
        start, end = (at + growth[bisect_right(ends, at)] for at in span[:2])
        return start, start + length if (length := new_ends.get((span[0], span[1]))) else end

    return Document(
        id=document.id,
        text=apply_edits(text, edits),
        clusters=[[moved(span) for span in cluster if new_ends.get(span, True)] for cluster in document.clusters],
        types=document.types,
        dropped=[type(item)(*moved(item), *item[2:]) for item in dropped],
        quotations=[type(item)(*moved(item), *item[2:]) for item in document.quotations or []],
    )


def variations(documents: Sequence[Document], count: int, seed: int, threads: int) -> list[Document]:
    """`count` versions of each document. New names come from the other documents."""
    if not count:
        return []
    random, names = Random(seed), list(given_names(documents, threads))
    pool = {name: kind for own in names for name, kind in own.items()}
    return [
        renamed(with_fewer_names(document, own, random), own, pool, random)
        for _ in range(count)
        for document, own in zip(documents, names, strict=True)
    ]


def with_people_labelled(document: Document, proper: Counter[str]) -> tuple[Document, GivenNames]:
    """An unlabelled text's people are the proper nouns that it often uses and sometimes addresses.

    Only their plain uses in the narration are labelled. They have no type, so each may become 그.
    """
    addressed = {found[1] for found in _ADDRESSED.finditer(document.text)}
    names = sorted({name[-2:] for name in addressed if proper[name] >= _FEWEST_USES})
    clusters: dict[str, list[Span]] = {name: [] for name in names}
    use = re.compile(rf"(?<!\S)[가-힣]?({'|'.join(names)})이??(?={_PARTICLE.pattern})")
    for line in _NARRATION.finditer(document.text) if names else ():
        for found in use.finditer(document.text, *line.span()):
            clusters[found[1]].append(found.span())
    labelled = replace(document, clusters=list(clusters.values()), types=[None] * len(names), dropped=[], quotations=[])
    return labelled, dict.fromkeys(names)


def free_variations(
    documents: Sequence[Document],
    count: int,
    seed: int,
    threads: int,
    pieces_of: Callable[[list[Document]], list[Document]],
) -> list[Document]:
    """`count` versions of each unlabelled document, in pieces that each have names of their own."""
    if not count:
        return []
    people = [with_people_labelled(*pair) for pair in zip(documents, _proper_nouns(documents, threads), strict=True)]
    random, pool = Random(seed), {name: None for _, own in people for name in own}
    return [
        renamed(with_fewer_names(piece, own, random), own, dict(pool), random)
        for _ in range(count)
        for document, own in people
        for piece in pieces_of([document])
    ]
