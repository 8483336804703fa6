"""Choose the morphemes that may end a mention: nouns, and the names that the analyser took for something else."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from .labels import NOMINAL_TAGS
from .morphemes import Morpheme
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
_VERB_STEMS = tuple("하받없있같")
_SWALLOWED_PARTICLES = tuple("의는을를에")
_HANGUL_WORD = re.compile("[가-힣]{3,}")
_TITLE_CLOSERS = frozenset("》〉」』>")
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
    return tuple(word[:cut] for cut in range(max(2, len(word) - 4), len(word)) if PARTICLE.fullmatch(word, cut))


def _is_nominal(morpheme: Morpheme) -> bool:
    return morpheme.tag in NOMINAL_TAGS or (morpheme.tag in _NOUN_LIKE_TAGS and morpheme.form in _NOUN_LIKE)


def _looks_like_miscut_name(inside: list[Morpheme], stem: str, stem_end: int) -> bool:
    last = next((morpheme for morpheme in reversed(inside) if morpheme.end == stem_end), None)
    if not inside or inside[0].tag in _NOT_NAME_STARTS or stem.endswith(_VERB_STEMS):
        return False
    if last is None:
        return inside[-1].tag == "NNP" and inside[-1].form.endswith(_SWALLOWED_PARTICLES)
    if stem.endswith("이"):
        return True
    if last.tag[0] == "J":
        return last.form == "나" or inside[-1].tag == "JKS"
    if inside[-1].tag[0] == "J":
        return last.tag not in ("ETN", "EC", "EF") or not any(m.tag in ("XSV", "XSA", "VCP") for m in inside)
    return not any(morpheme.tag in ("XSV", "XSA", "VCP", "EP") for morpheme in inside)


def _miscut_names(text: str, morphemes: list[Morpheme]) -> Iterator[tuple[int, int]]:
    """Spans that precede a particle on the surface, yet where the analysis ends no noun."""
    starts = [morpheme.start for morpheme in morphemes]
    noun_ends = {morpheme.end for morpheme in morphemes if morpheme.tag in NOMINAL_TAGS}
    names = {morpheme.form for morpheme in morphemes if morpheme.tag == "NNP"}
    doubtful = []
    for word in _HANGUL_WORD.finditer(text):
        start, end = word.span()
        if end not in noun_ends:
            doubtful.append((start, word[0]))
        for rank, stem in enumerate(stems(word[0])):
            if start + len(stem) in noun_ends:
                names.add(stem)
                continue
            inside = morphemes[bisect_left(starts, start) : bisect_left(starts, end)]
            if rank == 0 and _looks_like_miscut_name(inside, stem, start + len(stem)):
                names.add(stem)
            doubtful.append((start, stem))
    return ((start, start + len(stem)) for start, stem in doubtful if stem in names)


def _cut_at(text: str, morphemes: list[Morpheme], cuts: set[int]) -> list[Morpheme]:
    missing = cuts - {morpheme.end for morpheme in morphemes}
    if not missing:
        return morphemes
    result = []
    for morpheme in morphemes:
        cut = next((at for at in range(morpheme.start + 1, morpheme.end) if at in missing), None)
        if cut is None:
            result.append(morpheme)
        else:
            missing.remove(cut)
            result.append(morpheme._replace(form=text[morpheme.start : cut], end=cut))
            result.append(morpheme._replace(form=text[cut : morpheme.end], start=cut))
    return result


def find_heads(
    text: str,
    morphemes: list[Morpheme],
    mend: bool = True,
    kept_whole: Names = NO_NAMES,
    more_names: Iterable[tuple[int, int]] = (),
) -> tuple[list[Morpheme], list[Head]]:
    """The candidates, and the morphemes that they index. `mend` may cut a particle off a morpheme."""
    names = {end: start for start, end in _miscut_names(text, morphemes)} if mend else {}
    names |= {end: start for start, end in more_names}
    if kept_whole:
        inside = {at for m in morphemes if m.form in kept_whole for at in range(m.start + 1, m.end)}
        names = {end: start for end, start in names.items() if end not in inside}
    morphemes = _cut_at(text, morphemes, set(names))
    heads: list[Head] = []
    string_start = run_end = last_end = -1
    modifiers: tuple[str, ...] = ()
    for index, morpheme in enumerate(morphemes):
        form, tag, start, end, _ = morpheme
        if end <= last_end or end == start:
            continue
        if not (_is_nominal(morpheme) or end in names or tag in ("XR", "XPN", "UN") or _ends_title(text, end)):
            continue
        if end in names and names[end] != string_start:
            string_start, modifiers = names[end], ()
        elif start > run_end and end not in names:
            continues = heads and start == run_end + 1 and text[run_end].isspace()
            string_start, modifiers = start, ((heads[-1].string, *modifiers)[:MAX_MODIFIERS] if continues else ())
        string = text[max(string_start, end - MAX_STRING_LENGTH) : end]
        run_end = last_end = end
        if not _only_begins_a_word(morphemes, index, end in names):
            heads.append(Head(index, string if end in names else form, string, modifiers))
    return morphemes, heads


def _ends_title(text: str, end: int) -> bool:
    return text[end : end + 1] in _TITLE_CLOSERS


def _only_begins_a_word(morphemes: list[Morpheme], index: int, is_name: bool) -> bool:
    """True for 공부 in 공부했다, which is half of a verb."""
    following = morphemes[index + 1] if index + 1 < len(morphemes) else None
    return (
        not is_name
        and following is not None
        and following.tag in ("XSV", "XSA")
        and following.start == morphemes[index].end
        and morphemes[index].tag in ("NNG", "XR")
    )
