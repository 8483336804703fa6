"""What a mention's words say about it: its kind and its exact edges."""

from collections.abc import Sequence
from typing import Literal

from ..text.analysis import Span
from ..text.candidates import PARTICLE
from ..text.morphemes import Morpheme
from ..text.names import NO_NAMES, Names
from ..text.pronouns import DEMONSTRATIVES, WHATEVER_THE_TAG

Kind = Literal["name", "noun", "pronoun"]
KINDS: tuple[Kind, ...] = ("name", "noun", "pronoun")
NAME_TAGS = frozenset({"NNP", "SL", "SH"})
BRACKETS = dict(zip("([<《〈「『“", ")]>》〉」』”", strict=True))
_EITHER_HALF = frozenset({*BRACKETS, *BRACKETS.values()})


def mention_kind(morphemes: Sequence[Morpheme]) -> Kind:
    """A name holds a proper noun of its own: `버락 오바마 대통령` is one, `오바마의 딸` and `이 회사` are not."""
    core = [morpheme for morpheme in morphemes if morpheme.form != "들"] or list(morphemes)
    if not core:
        return "noun"
    if core[-1].tag == "NP" or (core[-1].form in WHATEVER_THE_TAG and core[-1].tag != "NNP" and len(core) <= 2):
        return "pronoun"
    own = core[max((at + 1 for at, morpheme in enumerate(core[:-1]) if morpheme.tag == "JKG"), default=0) :]
    return "name" if not points_back(own) and any(morpheme.tag in NAME_TAGS for morpheme in own) else "noun"


def points_back(morphemes: Sequence[Morpheme]) -> bool:
    return morphemes[0].form in DEMONSTRATIVES and morphemes[0].tag != "NNP"


def is_fixed_label(morphemes: Sequence[Morpheme]) -> bool:
    """Whether a phrase is likely to mean the same wherever it stands, unlike 그, 이 회사, 같은 해 or 사람들."""
    return morphemes[-1].form != "들" and not points_back(morphemes) and mention_kind(morphemes) != "pronoun"


def own_start(morphemes: Sequence[Morpheme], first: int, last: int) -> int:
    """A name starts after an owner that only points back (이 회사의 김민준 대표), and before an underscore in it."""
    if morphemes[first].tag == "NP" or points_back(morphemes[first : first + 1]):
        owned = [
            at for at in range(first + 1, last + 1) if (morphemes[at - 1].tag, morphemes[at].tag) == ("JKG", "NNP")
        ]
        first = owned[-1] if owned else first
    word = first
    while (
        word and morphemes[word - 1].end >= morphemes[word].start and morphemes[word - 1].tag not in ("SS", "SP", "SF")
    ):
        word -= 1
    return word if any(morpheme.form == "_" for morpheme in morphemes[word : last + 1]) else first


def _with_whole_brackets(text: str, start: int, end: int) -> Span:
    """Take in a bracket's other half where it stands next to the span; otherwise start after the lone one."""
    if _EITHER_HALF.isdisjoint(text[start:end]):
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


def tidy_edges(text: str, spans: Sequence[Span], kept_whole: Names = NO_NAMES) -> list[Span]:
    """One cluster's spans, without half brackets, and without a particle that the analyser took for part of a name.

    쿠팡이 is cut to 쿠팡 if the cluster has that form too, unless it takes particles itself, as 효남이 does.
    """
    forms = {text[start:end] for start, end in spans}
    inflected = {text[start:end] for start, end in spans if PARTICLE.match(text, end)} | (forms & kept_whole)
    tidy = []
    for start, end in spans:
        if text[start:end] not in inflected:
            cuts = (cut for cut in (end - 1, end - 2) if cut - start > 1 and PARTICLE.fullmatch(text, cut, end))
            end = next((cut for cut in cuts if text[start:cut] in forms), end)
        tidy.append(_with_whole_brackets(text, start, end))
    return tidy
