"""What a mention's words say about it: its kind and its exact edges."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from ..text.analysis import Span
from ..text.candidates import PARTICLE
from ..text.morphemes import Morpheme, Morphemes
from ..text.names import NO_NAMES, Names
from ..text.pronouns import DEMONSTRATIVES, POINTERS, WHATEVER_THE_TAG

Kind = Literal["name", "noun", "pronoun"]
KINDS: tuple[Kind, ...] = ("name", "noun", "pronoun")
NAME_TAGS = frozenset({"NNP", "SL", "SH"})
BRACKETS = dict(zip("([<《〈「『“", ")]>》〉」』”", strict=True))
EITHER_HALF = re.compile("|".join(map(re.escape, [*BRACKETS, *BRACKETS.values()])))
_WORD_BEFORE = re.compile(r"\w+$")


def points_back(form: str, tag: str) -> bool:
    return form in DEMONSTRATIVES and tag != "NNP"


def kind_of(forms: Sequence[str], tags: Sequence[str]) -> Kind:
    """A name holds a proper noun of its own: `버락 오바마 대통령` is one, `오바마의 딸` and `이 회사` are not."""
    if "들" in forms and (core := [at for at, form in enumerate(forms) if form != "들"]):
        forms, tags = [forms[at] for at in core], [tags[at] for at in core]
    if not forms:
        return "noun"
    if tags[-1] == "NP" or (forms[-1] in WHATEVER_THE_TAG and tags[-1] != "NNP" and len(forms) <= 2):
        return "pronoun"
    own = len(tags) - 1
    while own and tags[own - 1] != "JKG":
        own -= 1
    return "noun" if NAME_TAGS.isdisjoint(tags[own:]) or points_back(forms[own], tags[own]) else "name"


def mention_kind(morphemes: Sequence[Morpheme]) -> Kind:
    return kind_of([morpheme.form for morpheme in morphemes], [morpheme.tag for morpheme in morphemes])


def kind_in(morphemes: Morphemes, start: int, end: int) -> Kind:
    """The kind of a span of the clean text."""
    first, last = morphemes.starting_in(start, end)
    return kind_of(morphemes.forms[first:last], morphemes.tags[first:last])


def is_fixed_label(morphemes: Sequence[Morpheme]) -> bool:
    """Whether a phrase is likely to mean the same wherever it stands, unlike 그, 이 회사, 같은 해 or 사람들."""
    return morphemes[-1].form != "들" and not points_back(*morphemes[0][:2]) and mention_kind(morphemes) != "pronoun"


def word_start(text: str, start: int) -> int:
    """A name that starts after an underscore takes in what is before it: 하얀_여우."""
    while start and text[start - 1] == "_" and (word := _WORD_BEFORE.search(text, max(start - 20, 0), start)):
        start = word.start()
    return start


def after_owner(text: str, morphemes: Morphemes, first: int, last: int, start: int, end: int) -> int:
    """A name starts after an owner that only points back: 이 회사의 김민준 대표. `last` is past the span."""
    tags = morphemes.tags[first:last]
    if "JKG" not in tags or not (tags[0] == "NP" or POINTERS.intersection(text[start:end].split()[:1])):
        return start
    owned = [morphemes.starts[at] for at, pair in enumerate(pairwise(tags), first + 1) if pair == ("JKG", "NNP")]
    return owned[-1] if owned and owned[-1] < end else start


def _with_whole_brackets(text: str, start: int, end: int) -> Span:
    """Take in a bracket's other half where it stands next to the span; otherwise start after the lone one."""
    if not EITHER_HALF.search(text, start, end):
        return start, end
    for opening, closing in BRACKETS.items():
        surplus = text.count(opening, start, end) - text.count(closing, start, end)
        if surplus > 0 and text[end : end + 1] == closing:
            end += 1
        elif surplus < 0 and text[start - 1 : start] == opening:
            start -= 1
        elif surplus:
            rest = text[text.rindex(opening if surplus > 0 else closing, start, end) + 1 : end].lstrip(" \n,")
            start = end - len(rest) if rest else start
    return start, end


def _particle_in(form: str, forms: set[str]) -> int:
    """How many letters of a particle make this form out of another."""
    for cut in (1, 2):
        if form[:-cut] in forms and len(form) > cut + 1 and PARTICLE.fullmatch(form[-cut:]):
            return cut
    return 0


def tidy_edges(text: str, spans: Sequence[Span], kept_whole: Names = NO_NAMES) -> list[Span]:
    """One cluster's spans, without half brackets, and without a particle that the analyser took for part of a name.

    쿠팡이 is cut to 쿠팡 if the cluster has that form too, unless it takes particles itself, as 효남이 does.
    """
    forms = {text[start:end] for start, end in spans}
    cuts = {form: cut for form in forms if (cut := _particle_in(form, forms)) and form not in kept_whole}
    for start, end in spans if cuts else ():
        if PARTICLE.match(text, end):
            cuts.pop(text[start:end], None)
    if cuts:
        spans = [(start, end - cuts.get(text[start:end], 0)) for start, end in spans]
    has_brackets = EITHER_HALF.search("".join(forms))
    return [_with_whole_brackets(text, *span) for span in spans] if has_brackets else list(spans)
