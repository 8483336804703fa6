"""Choose the morphemes that may end a mention: nouns, and the names that the analyser took for something else."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np

from .labels import NOMINAL_TAGS
from .morphemes import Morphemes, Splice
from .names import NO_NAMES, Names
from .pronouns import IN_DISGUISE, HeadKind

# Determiners, adverbs and calls that also stand for someone or something.
_NOUN_LIKE = IN_DISGUISE | frozenset("오늘 어제 내일 서로 모두".split())
_NOUN_LIKE_TAGS = frozenset({"MM", "MAG", "IC"})
_PREDICATE_TAGS = frozenset("VV VA VX VCP VCN XSV XSA EP".split())
_NOT_NAME_STARTS = _PREDICATE_TAGS | {"MAG", "MAJ", "NP"}
PARTICLE = re.compile(
    "(?:에게서|에게|한테|에서|께서|으로|부터|까지|보다|처럼|와|과|에|로)(?:는|도|만|의)?|[은는이가을를의도만아야]"
)
_LAST_PARTICLE = re.compile(rf"(?:{PARTICLE.pattern})\Z")
_VERB_STEMS = tuple("하받없있같")
_SWALLOWED_PARTICLES = tuple("의는을를에")
_HANGUL_WORD = re.compile("[가-힣]{3,}")
_TITLE_CLOSER = re.compile("[》〉」』>]")
_TAGS_IN_A_NOUN = NOMINAL_TAGS | {"XR", "XPN", "UN"}
MAX_STRING_LENGTH = 16
MAX_MODIFIERS = 3


class Head(NamedTuple):
    """A candidate. For 장관 in `미국 연방 국무장관`, `string` is 국무장관 and `modifiers` are (연방, 미국)."""

    morpheme: int
    form: str
    string: str
    modifiers: tuple[str, ...]
    kind: HeadKind = HeadKind.NOUN
    # The other end of what a question is about: its sentence's first morpheme, or the closing mark.
    partner: int | None = None


@lru_cache(maxsize=1 << 16)
def stems(word: str) -> tuple[str, ...]:
    """What is left of a word under each way to read its end as a particle, shortest first."""
    found, particle = [], _LAST_PARTICLE.search(word, 2)
    while particle:
        found.append(word[: particle.start()])
        particle = _LAST_PARTICLE.search(word, particle.start() + 1)
    return tuple(found)


def _looks_like_miscut_name(morphemes: Morphemes, start: int, end: int, stem: str) -> bool:
    """The span is a word, which is `stem` and a particle on the surface."""
    first, last = morphemes.starting_in(start, end)
    tags, ends = morphemes.tags[first:last], morphemes.ends[first:last]
    if not tags or tags[0] in _NOT_NAME_STARTS or stem.endswith(_VERB_STEMS):
        return False
    if start + len(stem) not in ends:
        return tags[-1] == "NNP" and morphemes.forms[last - 1].endswith(_SWALLOWED_PARTICLES)
    if stem.endswith("이"):
        return True
    closing = morphemes[last - 1 - ends[::-1].index(start + len(stem))]
    if closing.tag[0] == "J":
        return closing.form == "나" or tags[-1] == "JKS"
    is_derived = not {"XSV", "XSA", "VCP"}.isdisjoint(tags)
    if tags[-1][0] == "J":
        return closing.tag not in ("ETN", "EC", "EF") or not is_derived
    return not is_derived and "EP" not in tags


def _miscut_names(text: str, morphemes: Morphemes) -> Iterator[tuple[int, int]]:
    """Spans that precede a particle on the surface, yet where the analysis ends no noun."""
    noun_ends, names = morphemes.ends_of(NOMINAL_TAGS), morphemes.proper_nouns()
    doubtful = []
    for word in _HANGUL_WORD.finditer(text):
        start, end = word.span()
        if end not in noun_ends:
            doubtful.append((start, word[0]))
        readings = stems(word[0])
        for stem in readings:
            if start + len(stem) in noun_ends:
                names.add(stem)
                continue
            if stem == readings[0] and _looks_like_miscut_name(morphemes, start, end, stem):
                names.add(stem)
            doubtful.append((start, stem))
    return ((start, start + len(stem)) for start, stem in doubtful if stem in names)


def _cut_at(text: str, morphemes: Morphemes, cuts: Collection[int]) -> Morphemes:
    """Where no morpheme ends at a cut, the first that spans it becomes two."""
    missing = sorted(set(cuts).difference(morphemes.ends)) if cuts else []
    if not missing:
        return morphemes
    splices: list[Splice] = []
    spanning = np.maximum.accumulate(morphemes.ends).searchsorted(missing).tolist()
    for cut, at in zip(missing, spanning, strict=True):
        if at < len(morphemes) and morphemes.starts[at] < cut and not (splices and splices[-1][0] == at):
            whole = morphemes[at]
            stem = whole._replace(form=text[whole.start : cut], end=cut)
            splices.append((at, at + 1, [stem, whole._replace(form=text[cut : whole.end], start=cut)]))
    return morphemes.spliced(splices)


def _noun_parts(text: str, morphemes: Morphemes, name_ends: Iterable[int]) -> list[int]:
    """The morphemes that are in a noun by their tag or form, or that end a name or a title."""
    sure_ends = {*name_ends, *(closer.start() for closer in _TITLE_CLOSER.finditer(text))}
    return [
        at
        for at, form, tag, end in zip(count(), morphemes.forms, morphemes.tags, morphemes.ends)
        if tag in _TAGS_IN_A_NOUN or end in sure_ends or (tag in _NOUN_LIKE_TAGS and form in _NOUN_LIKE)
    ]


def _only_begins_a_word(morphemes: Morphemes, at: int) -> bool:
    """True for 공부 in 공부했다, which is half of a verb."""
    tags = morphemes.tags
    return (
        at + 1 < len(tags)
        and tags[at + 1] in ("XSV", "XSA")
        and tags[at] in ("NNG", "XR")
        and morphemes.starts[at + 1] == morphemes.ends[at]
    )


def find_heads(
    text: str,
    morphemes: Morphemes,
    mend: bool = True,
    kept_whole: Names = NO_NAMES,
    more_names: Iterable[tuple[int, int]] = (),
) -> tuple[Morphemes, list[Head]]:
    """The candidates, and the morphemes that they index. `mend` may cut a particle off a morpheme."""
    names = {end: start for start, end in _miscut_names(text, morphemes)} if mend else {}
    names |= {end: start for start, end in more_names}
    if kept_whole:
        inside = {at for m in morphemes if m.form in kept_whole for at in range(m.start + 1, m.end)}
        names = {end: start for end, start in names.items() if end not in inside}
    morphemes = _cut_at(text, morphemes, names)
    forms, starts, ends = morphemes.forms, morphemes.starts, morphemes.ends
    heads: list[Head] = []
    string_start = last_end = -1
    modifiers: tuple[str, ...] = ()
    for index in _noun_parts(text, morphemes, names):
        start, end = starts[index], ends[index]
        if end <= last_end or end == start:
            continue
        is_name = end in names
        if is_name and names[end] != string_start:
            string_start, modifiers = names[end], ()
        elif start > last_end and not is_name:
            continues = heads and start == last_end + 1 and text[last_end].isspace()
            string_start, modifiers = start, ((heads[-1].string, *modifiers)[:MAX_MODIFIERS] if continues else ())
        last_end = end
        if is_name or not _only_begins_a_word(morphemes, index):
            form, string = forms[index], text[max(string_start, end - MAX_STRING_LENGTH) : end]
            # Most strings are their head's form, which all its uses share.
            heads.append(Head(index, string if is_name else form, form if string == form else string, modifiers))
    return morphemes, heads
