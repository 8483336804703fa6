"""The heads that ask "who?": pronouns, each sentence's last predicate, and opening quotation marks."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from ..settings import Settings
from .candidates import Head
from .morphemes import Morpheme
from .page import Page
from .pronouns import IN_DISGUISE, KIND_OF_PRONOUN, TAGGED_AS_NOUNS, HeadKind, plural_of

# Unlike the analyser's sentences, these end inside quotations too. The 가. of a list ends none.
SENTENCE_END = re.compile(r"""(?<=[가-힣…)])(?<!\b[가나다라마바사아자차카타파하])[.?!…]{1,9}[”’"'」』]?\s""")


def _pronoun_kind(head: Head, morphemes: list[Morpheme], before: Head | None) -> HeadKind:
    form, tag, start, *_ = morphemes[head.morpheme]
    if tag == "XSN" and form in ("들", "네") and before and before.kind and morphemes[before.morpheme].end == start:
        return plural_of(before.kind)
    if tag == "NP" and len(head.string) <= len(form) + 1:
        return KIND_OF_PRONOUN.get(form, HeadKind.OTHER)
    if head.string == form and (form in TAGGED_AS_NOUNS or (form in IN_DISGUISE and tag[0] != "N")):
        return KIND_OF_PRONOUN[form]
    return HeadKind.NOUN


def _predicates(text: str, morphemes: list[Morpheme], starts: list[int], page: Page) -> Iterator[Head]:
    ends = (end.end() for end in SENTENCE_END.finditer(text))
    cuts = sorted({*page.lines, *(turn.body for turn in page.turns), *ends, len(text)})
    for first, last in pairwise(bisect_left(starts, cut) for cut in cuts):
        endings = (at for at in range(last - 1, first - 1, -1) if morphemes[at].tag in ("EF", "EC", "ETN"))
        if (ending := next(endings, None)) is not None:
            yield Head(ending, "", "", (), HeadKind.PREDICATE, first)


def add_questions(text: str, morphemes: list[Morpheme], heads: list[Head], page: Page, config: Settings) -> list[Head]:
    """`heads` with the pronouns told from the nouns, and with the predicates and quotations that the model answers."""
    found: dict[int, Head] = {}
    before = None
    for head in heads:
        kind = _pronoun_kind(head, morphemes, before)
        found[head.morpheme] = before = head._replace(kind=kind) if kind else head
    starts = [morpheme.start for morpheme in morphemes]
    for head in _predicates(text, morphemes, starts, page) if config.use_dropped else ():
        found.setdefault(head.morpheme, head)
    for start, end in page.quotations if config.use_speakers else ():
        if (opening := bisect_left(starts, start)) < len(starts) and starts[opening] == start:
            found[opening] = Head(opening, "", "", (), HeadKind.QUOTATION, bisect_left(starts, end) - 1)
    return [found[at] for at in sorted(found)]
