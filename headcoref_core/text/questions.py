"""The heads that ask "who?": pronouns, each sentence's last predicate, and opening quotation marks."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from ..settings import Settings
from .candidates import Head
from .morphemes import Morphemes
from .page import Page
from .pronouns import IN_DISGUISE, KIND_OF_PRONOUN, TAGGED_AS_NOUNS, HeadKind, plural_of

# Unlike the analyser's sentences, these end inside quotations too. The 가. of a list ends none.
SENTENCE_END = re.compile(r"""(?<=[가-힣…)])(?<!\b[가나다라마바사아자차카타파하])[.?!…]{1,9}[”’"'」』]?\s""")
_ASKING_FORMS = IN_DISGUISE | TAGGED_AS_NOUNS | {"들", "네"}


def _pronoun_kind(head: Head, morphemes: Morphemes, before: Head | None) -> HeadKind:
    form, tag, start, _, _ = morphemes[head.morpheme]
    if tag == "XSN" and form in ("들", "네") and before and before.kind and morphemes.ends[before.morpheme] == start:
        return plural_of(before.kind)
    if tag == "NP" and len(head.string) <= len(form) + 1:
        return KIND_OF_PRONOUN.get(form, HeadKind.OTHER)
    if head.string == form and (form in TAGGED_AS_NOUNS or (form in IN_DISGUISE and tag[0] != "N")):
        return KIND_OF_PRONOUN[form]
    return HeadKind.NOUN


def _predicates(text: str, morphemes: Morphemes, page: Page) -> Iterator[Head]:
    ends = (end.end() for end in SENTENCE_END.finditer(text))
    cuts = sorted({*page.lines, *(turn.body for turn in page.turns), *ends, len(text)})
    for first, last in pairwise(bisect_left(morphemes.starts, cut) for cut in cuts):
        for at in reversed(range(first, last)):
            if morphemes.tags[at] in ("EF", "EC", "ETN"):
                yield Head(at, "", "", (), HeadKind.PREDICATE, first)
                break


def add_questions(text: str, morphemes: Morphemes, heads: list[Head], page: Page, config: Settings) -> list[Head]:
    """`heads` with the pronouns told from the nouns, and with the predicates and quotations that the model answers."""
    found: dict[int, Head] = {}
    forms, tags, starts, before = morphemes.forms, morphemes.tags, morphemes.starts, None
    for head in heads:
        at = head.morpheme
        kind = (tags[at] == "NP" or forms[at] in _ASKING_FORMS) and _pronoun_kind(head, morphemes, before)
        found[at] = before = Head(at, head.form, head.string, head.modifiers, kind) if kind else head
    for head in _predicates(text, morphemes, page) if config.use_dropped else ():
        found.setdefault(head.morpheme, head)
    for start, end in page.quotations if config.use_speakers else ():
        opening, after = morphemes.starting_in(start, end)
        if opening < len(starts) and starts[opening] == start:
            found[opening] = Head(opening, "", "", (), HeadKind.QUOTATION, after - 1)
    return [found[at] for at in sorted(found)]
